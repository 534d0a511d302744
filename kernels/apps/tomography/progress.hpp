// What the plan steps have decided so far. It is the job's state, and part of every pack's order.
#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "kernels/apps/tomography/scan/scan.hpp"
#include "kernels/apps/tomography/volume_layout.hpp"
#include "kernels/kit/pack.hpp"

namespace traygrid::fbp {

// What the views cover. It is decided before the slabs are planned.
struct Coverage {
  double center = 0;  // After binning.
  int side = 0;       // Of a slice. It is above the detector's width if the views are stitched.
  bool is_interior = false;
  bool is_padded = false;
  std::vector<int> spoilt_views;  // In ascending order.
  bool is_bounded = true;         // Whether an iterative method keeps its values at or above zero.
  double air = 0;                 // Such a method subtracts it from the views.
};

// The iterations that the packs of one round make.
struct Leg {
  Range iterations;
  int length = 0;          // The last leg may be shorter.
  bool is_sample = false;  // The round only tries the middle slice, and keeps nothing of it.
  std::uint64_t memory_bytes = 0;
};

struct Progress {
  enum class Stage { regrouping, reconstructing, surveying, iterating, encoding };

  Stage stage = Stage::reconstructing;  // What the packs of this round do.
  int slab_rows = 0;
  int regrouped_rows = 0;  // The scan was regrouped for slabs of so many rows, a multiple of `slab_rows`.
  int batch_views = 0;     // 0 if the scan is not regrouped.
  std::vector<int> probe_rows;  // Those that the coverage is found from.
  Reading reading;
  Coverage coverage;
  Leg leg;
  std::optional<Encoding> encoding;  // In that stage, nothing else is used.

  // A slab must still lie within one of a regrouped scan's.
  void thin_slabs_to(int rows) {
    slab_rows = std::min(slab_rows, rows);
    while (regrouped_rows % slab_rows != 0) --slab_rows;
  }
};

// What one pack is to do. Its files are so many, and so large, that it names them itself.
struct Order {
  Progress progress;
  Range range;  // Of views to regroup, of the volume's slices to reconstruct, or of rows to survey.
  std::vector<tg::Shared<std::vector<float>>>
      pieces;  // These are the files of the round before that it reads.
  std::size_t scan = 0;
  std::optional<std::vector<FileExtent>> extents;  // Only the plan needs these.

  auto fields() { return std::tie(progress, range, pieces, scan); }
  const auto& reads() const { return extents; }
  void compute(tg::Pack& pack) const;
};

}  // namespace traygrid::fbp
