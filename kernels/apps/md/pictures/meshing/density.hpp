// The density whose contour is the Gaussian surface:
//
//   ρ(p) = Σ level ^ (|p - centre|² / radius²), and the surface is where ρ = level.
//
// So a lone atom's surface is its sphere. Each term is a product of three whole numbers from one table, which
// makes every device give the very same sums. That is why the parts of a mesh fit, whoever has made them.
#pragma once

#include <cstdint>

#include "kernels/apps/md/pictures/layout.h"
#include "kernels/formats/molecules/neighbours.hpp"

namespace traygrid::md::pictures {

struct Smoothing {
  double level = 0.5;
  double spacing = 0.5;  // The grid's points are at its multiples, in Å.
};

// Farther from the origin than so many spacings, single precision could not keep the vertices apart.
constexpr double farthest_point = 1 << 18;

// The grid is kept in bricks, and only where there are atoms. Their keys sort by z, then y, then x.
using BrickKey = std::uint64_t;
constexpr int brick_cells = BRICK_POINTS - 1;
constexpr int brick_key_bits = 20;
constexpr BrickKey brick_step(int axis) { return BrickKey{1} << (brick_key_bits * axis); }
Point first_point_of(BrickKey brick);

constexpr std::size_t brick_rows = std::size_t{BRICK_POINTS} * BRICK_POINTS;
using BrickValues = std::array<std::uint32_t, brick_rows * BRICK_POINTS>;  // [z][y][x]

// Lists in order the bricks that the atoms may reach. Throws bad_input if they are too many.
std::vector<BrickKey> bricks_around(std::span<const Ball> balls, const Smoothing& smoothing);

struct Density {
  Density(std::span<const Ball> balls, const Smoothing& smoothing);

  // Gives those that reach the brick, in an order that is the same for all bricks' makers.
  std::vector<Blob> blobs_near(const Point& first_point) const;

  double spacing;
  std::uint32_t level;
  float cutoff_exponent;  // At the end of its table, a Gaussian is e to the minus this.
  std::vector<std::uint32_t> profile;
  std::vector<Blob> blobs;
  Neighbours search;
  std::vector<BrickKey> bricks;
};

}  // namespace traygrid::md::pictures
