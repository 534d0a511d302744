// What the plan steps have decided so far. It is the plans' state, and part of every pack's instructions.
#pragma once

#include <string>
#include <vector>

namespace traygrid::fbp {

struct Progress {
  enum class Stage { regrouping, reconstructing };

  Stage stage = Stage::reconstructing;  // What the packs of this round do.
  int slab_rows = 0;
  int batch_views = 0;          // 0 if the scan is not regrouped.
  double center = 0;            // Known once reconstructing.
  std::vector<int> probe_rows;  // Those that the centre is found from; none if it is given.
};

std::string to_string(const Progress& progress);
Progress parse_progress(const std::string& text);

}  // namespace traygrid::fbp
