// Distances in a periodic cell.
//
// A place is three 32-bit fractions of the cell's edges. The difference of two wraps round as the cell does,
// so integer subtraction finds the nearest image, without rounding and however far an atom has strayed.
#pragma once

#include <cstdint>
#include <vector>

#include "kernels/formats/molecules/cell.hpp"

namespace traygrid::md {

using Place = std::array<std::uint32_t, 3>;

// From `Cell::reciprocal`.
Place to_place(const std::array<Vector, 3>& reciprocal, const Position& position);

// Turns a difference of places (u, v, w) into a vector whose length is in bins:
//   x = ax u + bx v + cx w,   y = by v + cy w,   z = cz w
struct Metric {
  // A lattice vector t, which stands for -t too: it changes x² + y² + z² by `square` - |(x, y, z) · `twice`|.
  struct Shift {
    std::array<float, 3> twice;
    float square;
  };

  // `cell` is reduced.
  static Metric of(const Cell& cell, double max_distance, int bins);

  float ax = 0, bx = 0, cx = 0, by = 0, cy = 0, cz = 0;
  // Past half a slanted cell's width, the nearest image may be one of these away. Otherwise there are none.
  std::vector<Shift> shifts;
};

}  // namespace traygrid::md
