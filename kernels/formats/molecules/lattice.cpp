#include "kernels/formats/molecules/lattice.hpp"

#include <algorithm>

namespace traygrid::md {
namespace {

constexpr double open_length = 4e6;
constexpr double almost_one = 1 - 0x1p-53;

}  // namespace

Lattice::Lattice(const std::optional<Cell>& cell)
    : cell_(reduce(cell.value_or(Cell{.open_axes = Cell::all_axes}).closed(open_length))),
      reciprocal_(cell_.reciprocal()),
      width_(std::ranges::min(cell_.widths())) {
  for (int axis = 0; axis < 3; ++axis) first_fractions_[axis] = repeats_along(axis) ? 0 : -0.5;
}

Vector Lattice::place(const Vector& fractions) const {
  const auto& [a, b, c] = cell_.edges;
  return plus(plus(scaled(a, fractions[0]), scaled(b, fractions[1])), scaled(c, fractions[2]));
}

// Rounding is enough for a gap of less than half the width. Otherwise the nearest image is in one of the
// reduced cell's 26 neighbours.
Vector Lattice::find_shift(const Vector& gap) const {
  Vector steps = fractions(gap);
  for (double& step : steps) step = -std::round(step);
  const Vector rounded = place(steps);
  const Vector rest = plus(gap, rounded);
  double least = dot(rest, rest);
  if (4 * least <= width_ * width_) return rounded;
  Vector best = steps;
  for (const double i : {-1, 0, 1}) {
    for (const double j : {-1, 0, 1}) {
      for (const double k : {-1, 0, 1}) {
        const Vector other = plus(rest, place({i, j, k}));
        if (dot(other, other) >= least) continue;
        least = dot(other, other);
        best = plus(steps, {i, j, k});
      }
    }
  }
  return place(best);
}

Vector Lattice::wrapped(const Vector& point) const {
  Vector steps = minus(fractions(point), first_fractions_);
  if (Bounds{{0, 0, 0}, {almost_one, almost_one, almost_one}}.holds(steps)) return point;
  for (double& step : steps) step = -std::floor(step);
  return plus(point, place(steps));
}

Bounds Lattice::fractions_near_cell(double reach) const {
  constexpr double farthest_nearest_image = 1.5;
  Bounds near{first_fractions_, plus(first_fractions_, {1, 1, 1})};
  const Vector widths = cell_.widths();
  for (int axis = 0; axis < 3; ++axis) {
    const double margin = repeats_along(axis) ? std::min(reach / widths[axis], farthest_nearest_image) : 0;
    near.low[axis] -= margin;
    near.high[axis] += margin;
  }
  return near;
}

bool Lattice::repeats_along(int axis) const { return length(cell_.edges[axis]) < open_length / 2; }

}  // namespace traygrid::md
