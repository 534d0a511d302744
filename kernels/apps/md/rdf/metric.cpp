#include "kernels/apps/md/rdf/metric.hpp"

#include <algorithm>
#include <cmath>

namespace traygrid::md {
namespace {

constexpr double places_along_edge = 0x1p32;
constexpr double rounding = 1e-9;  // Relative. Lengths that differ by less are the same.

Vector add(const Vector& base, double factor, const Vector& step) {
  return {base[0] + factor * step[0], base[1] + factor * step[1], base[2] + factor * step[2]};
}

// The same cell, turned so that a lies along x, and b in the plane of x and y.
std::array<Vector, 3> upright_edges(const Cell& cell) {
  const auto& [a, b, c] = cell.edges;
  const double ax = std::sqrt(dot(a, a));
  const double bx = dot(a, b) / ax;
  const double cx = dot(a, c) / ax;
  const double by = std::sqrt(dot(b, b) - bx * bx);
  return {{{ax, 0, 0}, {bx, by, 0}, {cx, (dot(b, c) - bx * cx) / by, cell.widths()[2]}}};
}

// In a reduced cell, the nearest image is in one of the 26 neighbours. Half of those mirror the others, and
// many are nearest to no point of the cell.
std::vector<Metric::Shift> find_shifts(const std::array<Vector, 3>& edges, double scale) {
  constexpr int neighbours = 27;
  std::vector<Metric::Shift> shifts;
  for (int code = neighbours / 2 + 1; code < neighbours; ++code) {
    Vector shift{};
    for (int axis = 0, digits = code; axis < 3; ++axis, digits /= 3)
      shift = add(shift, digits % 3 - 1, edges[axis]);
    double greatest_gain = 0;
    for (const Vector& edge : edges) greatest_gain += std::abs(dot(edge, shift));
    if (greatest_gain <= (1 + rounding) * dot(shift, shift)) continue;
    const auto twice = [&](int axis) { return static_cast<float>(2 * scale * shift[axis]); };
    shifts.push_back({{twice(0), twice(1), twice(2)}, static_cast<float>(scale * scale * dot(shift, shift))});
  }
  return shifts;
}

}  // namespace

Place to_place(const std::array<Vector, 3>& reciprocal, const Position& position) {
  Place place{};
  for (int axis = 0; axis < 3; ++axis) {
    const double edges = dot(reciprocal[axis], to_vector(position));
    const double fraction = edges - std::floor(edges);
    place[axis] = static_cast<std::uint32_t>(static_cast<std::int64_t>(fraction * places_along_edge));
  }
  return place;
}

Metric Metric::of(const Cell& cell, double max_distance, int bins) {
  const std::array<Vector, 3> edges = upright_edges(cell);
  const double scale = bins / max_distance;
  const auto factor = [&](int edge, int axis) {
    return static_cast<float>(edges[edge][axis] * scale / places_along_edge);
  };
  Metric metric{factor(0, 0), factor(1, 0), factor(2, 0), factor(1, 1), factor(2, 1), factor(2, 2)};
  if (2 * max_distance > std::ranges::min(cell.widths())) metric.shifts = find_shifts(edges, scale);
  return metric;
}

}  // namespace traygrid::md
