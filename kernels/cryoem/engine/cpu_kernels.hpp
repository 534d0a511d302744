// The CPU's inner loops, compiled by Highway for each instruction set. Each runs on one thread.
#pragma once

#include <span>

#include "kernels/cryoem/engine/layout.hpp"

namespace traygrid::cryoem::cpu {

struct SpectraView {
  Lattice lattice;
  float* values = nullptr;
};

// Points are taken in blocks that stay in the first cache.
inline constexpr int block_points = 256;

// The lattice cells that a block of points falls in. A point with negative x stands as its mirror image.
struct alignas(64) Cells {
  int count;
  alignas(64) std::int32_t corner[block_points];  // The index of the cell's lowest point.
  std::int32_t layer[block_points];
  float x[block_points];  // Within the cell, from 0 to 1.
  float y[block_points];
  float z[block_points];
  float sign[block_points];  // -1 if mirrored, which conjugates the value.
};

// What a block of points adds to the sums, at the lower and at the upper x of its cells.
struct Deposit {
  Cells cells;
  float lower[block_points * sum_floats];
  float upper[block_points * sum_floats];
};

void project(const SpectraView& model, const Shot& shot, const Plane& plane, const Points& points,
             float* values);

void overlap(const SpectraView& model, const SpectraView& images, const Shot& shot,
             std::span<const Plane> planes, const Points& points, Overlap* overlaps);

// Makes one deposit for each plane from the block that begins at point `first`, and returns its weighted
// power. `model.values` may be null.
float prepare_deposits(const SpectraView& model, const SpectraView& images, const Shot& shot,
                       std::span<const Plane> planes, const Points& points, int first, Deposit* deposits);

// Adds to the layers from `first` up to `end` alone, so that threads never meet.
void add_deposits(std::span<const Deposit> deposits, const SpectraView& sums, int first, int end);

// One batch of a multiplication, for `column_multiple` columns. The pointers are to their first elements.
void multiply_panel(const Multiplication& shape, const float* left, const float* right, float* product);

// One pair of points of every image: `pair` is j * rings + ring.
void fold_pair(const RingShape& shape, int images, int padded_points, int pair, const float* rings,
               const float* phases, float* folded);

// Gives the height of each column's peak against one reference, and the angle's part of its place.
void find_column_peaks(const RingShape& shape, int references, const float* parts, float* heights,
                       float* places);

}  // namespace traygrid::cryoem::cpu
