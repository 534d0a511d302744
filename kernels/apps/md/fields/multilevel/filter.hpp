// Every step between lattices is one filter, applied along each of the three axes in turn.
#pragma once

#include <functional>
#include <vector>

#include "kernels/apps/md/fields/sums/summation.hpp"
#include "kernels/devices/raw_vector.hpp"

namespace traygrid::md::fields {

inline std::size_t points_of(const Patch& patch) {
  return static_cast<std::size_t>(patch.size[0]) * patch.size[1] * patch.size[2];
}

// Holds the values at a patch of a lattice. All others are zero.
struct Block {
  Patch patch;
  RawVector<float> values;
};

// The point at `first`, and those that follow it, count with these weights.
struct Taps {
  int first = 0;
  std::vector<float> weights;
};

// Gives the taps of the result at one coordinate. Those of a later one neither begin nor end earlier.
using Filter = std::function<Taps(int coordinate)>;

// Adds the filtered `source` to the `values` of the `patch`.
void add_filtered(const Block& source, const Filter& filter, const Patch& patch, std::span<float> values,
                  int threads);

}  // namespace traygrid::md::fields
