// The inner loops of the CPU's algebra, for the widest vectors that the machine has.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "kernels/apps/tomography/iterative/rays.hpp"

namespace traygrid::fbp {

inline constexpr int cpu_tile_rows = 32;
inline constexpr int cpu_tile_columns = 64;
// Lines have so many zeros at both ends, which is more than a tile's diagonal and a vector. So the loops need
// not look for an edge.
inline constexpr int line_margin = 96;

// The lines of one slice, or of `sharing_slices`: their rows, their columns or their views.
struct PaddedLines {
  const float* first = nullptr;  // This is past the margin.
  std::ptrdiff_t line_pitch = 0;
  std::ptrdiff_t slice_pitch = 0;
  int length = 0;
  int slices = 0;
};

struct CpuLoops {
  // `sinograms` points at the first of these views in the first slice. `scratch` is the thread's own.
  void (*project)(const PaddedLines& rows, const PaddedLines& columns, std::span<const ViewSteps> views,
                  std::span<const float> gains, float* sinograms, std::size_t sinogram_pixels,
                  std::vector<float>& scratch);
  // Fills the tile that begins at this row and column.
  void (*back_project)(const PaddedLines& sinograms, std::span<const ViewSteps> views, int row, int column,
                       float* slices, int side);

  // The rest are Algebra's, for a run of pixels.
  void (*combine)(std::span<float> out, float a, const float* x, float b, const float* y);
  void (*raise)(std::span<float> out, float factor, const float* x);
  void (*multiply)(std::span<float> out, const float* x, const float* y);
  void (*add_products)(std::span<float> sums, const float* x, const float* y);
  // Each takes one row. In the last row `below` is x itself, and in the first `above` is zeros.
  void (*add_gradient)(std::span<float> across, float* down, float step, const float* x, const float* below,
                       float limit);
  void (*add_divergence)(std::span<float> out, const float* across, const float* down, const float* above);
};

CpuLoops cpu_loops();

}  // namespace traygrid::fbp
