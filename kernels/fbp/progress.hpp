// What the plan steps have decided so far. It is the plans' state, and part of every pack's instructions.
#pragma once

#include <string>
#include <vector>

#include "common/base/params.hpp"
#include "kernels/fbp/scan/scan.hpp"

namespace traygrid::fbp {

// What the views cover. It is decided before the slabs are planned.
struct Coverage {
  double center = 0;  // After binning.
  int side = 0;       // Of a slice. It is above the detector's width if the views are stitched.
  bool is_interior = false;
  bool is_padded = false;
  std::vector<int> spoilt_views;  // In ascending order.
};

struct Progress {
  enum class Stage { regrouping, reconstructing, surveying };

  Stage stage = Stage::reconstructing;  // What the packs of this round do.
  int slab_rows = 0;
  int regrouped_rows = 0;  // The scan was regrouped for slabs of so many rows, a multiple of `slab_rows`.
  int batch_views = 0;     // 0 if the scan is not regrouped.
  std::vector<int> probe_rows;  // Those that the coverage is found from.
  Reading reading;
  Coverage coverage;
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
