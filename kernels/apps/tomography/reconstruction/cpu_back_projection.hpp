// Back-projection on the CPU, one square tile of a batch of slices at a time.
#pragma once

#include <span>

#include "kernels/apps/tomography/reconstruction/stages.hpp"

namespace traygrid::fbp {

inline constexpr int cpu_tile_side = 32;

struct FilteredView {
  double cosine = 0;
  double sine = 0;
  const float* bins = nullptr;  // [bin][batch_slices], aligned for vector loads.
};

struct alignas(64) Tile {
  float sums[cpu_tile_side][cpu_tile_side][batch_slices];  // [row][column][slice]
};

struct TilePlace {
  int x = 0;  // Of the tile's first pixel, from the axis.
  int y = 0;
  double axis_bin = 0;  // So far from both ends that all of the tile projects onto the bins.
};

// Adds the views to at least the first `slices` slices of the tile.
void back_project_tile(std::span<const FilteredView> views, const TilePlace& place, int slices, Tile& tile);

}  // namespace traygrid::fbp
