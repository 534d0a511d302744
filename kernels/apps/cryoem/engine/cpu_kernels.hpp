// The CPU's inner loops, compiled by Highway for each instruction set. Each runs on one thread.
#pragma once

#include <span>

#include "kernels/apps/cryoem/engine/layout.hpp"
#include "kernels/formats/image_stack.hpp"

namespace traygrid::cryoem::cpu {

struct SpectraView {
  Lattice lattice;
  float* values = nullptr;
};

// Points are taken in blocks that stay in the first cache.
inline constexpr int block_points = 256;

// What a point adds to the sums, at the eight corners of its cell.
struct alignas(32) Deposit {
  float value[sum_floats];
  std::int32_t corner;  // The index of the cell's lowest point.
  float x;              // Within the cell, from 0 to 1.
  float y;
  float z;
};

// Deposits in the order of their cells' lower layers. Its vectors only grow, so that it is cheap to refill.
struct Pile {
  int first_layer = 0;
  std::vector<int> starts;  // Of each layer's deposits, and then their end.
  std::vector<Deposit> deposits;

  int end_layer() const { return first_layer + static_cast<int>(starts.size()) - 1; }
  std::span<const Deposit> on(int layer) const {
    if (layer < first_layer || layer >= end_layer()) return {};
    return {deposits.data() + starts[layer - first_layer], deposits.data() + starts[layer - first_layer + 1]};
  }
};

void project(const SpectraView& model, const Shot& shot, const Plane& plane, const Points& points,
             float* values);

void overlap(const SpectraView& model, const SpectraView& images, const Shot& shot,
             std::span<const Plane> planes, const Points& points, Overlap* overlaps);

// Makes a deposit for each plane and each point of `part`, and returns the weighted power of those points.
// `part` begins with a block, and `model.values` may be null.
double fill_pile(const SpectraView& model, const SpectraView& images, const Shot& shot,
                 std::span<const Plane> planes, const Points& points, Range part, Pile& pile);

// Touches no other layer, so that threads never meet, and so that the layer stays in the cache.
void add_to_layer(std::span<const Pile> piles, const SpectraView& sums, int layer);

// One batch of a multiplication, for `column_multiple` columns. The pointers are to their first elements.
void multiply_panel(const Multiplication& shape, const float* left, const float* right, float* product);

// One pair of points of every image: `pair` is j * rings + ring.
void fold_pair(const RingShape& shape, int images, int padded_points, int pair, const float* rings,
               const float* phases, float* folded);

// Gives the height of each column's peak against one reference, and the angle's part of its place.
void find_column_peaks(const RingShape& shape, int references, const float* parts, float* heights,
                       float* places);

}  // namespace traygrid::cryoem::cpu
