// What the plan steps have decided so far. It is the plans' state, and part of every pack's instructions.
#pragma once

#include <string>
#include <vector>

#include "common/base/params.hpp"
#include "kernels/formats/image_stack.hpp"

namespace traygrid::fbp {

struct Progress {
  enum class Stage { regrouping, reconstructing, surveying };

  Stage stage = Stage::reconstructing;  // What the packs of this round do.
  int slab_rows = 0;
  int batch_views = 0;          // 0 if the scan is not regrouped.
  double center = 0;            // After binning. Known once reconstructing.
  std::vector<int> probe_rows;  // Those that the centre is found from; none if it is given.
};

std::string to_string(const Progress& progress);
Progress parse_progress(const std::string& text);

// What one pack is to do.
struct Order {
  Progress progress;
  Range range;  // Of views to regroup, of the volume's slices to reconstruct, or of rows to survey.
};

Params to_instructions(const Order& order);
Order parse_order(const Params& instructions);

}  // namespace traygrid::fbp
