#include "kernels/formats/molecules/cell.hpp"

#include <cmath>
#include <numbers>

namespace traygrid::md {
namespace {

constexpr double degree = std::numbers::pi / 180;
constexpr double least_width = 1e-2;
constexpr double most_length = 1e7;

double angle_between(const Vector& u, const Vector& v) {
  return std::atan2(length(cross(u, v)), dot(u, v)) / degree;
}

// Exactly 0 for a right angle.
double cosine(double degrees) { return std::sin((90 - degrees) * degree); }

// Says whether adding the other two edges could shorten this one.
bool shorten(Vector& edge, const Vector& second, const Vector& third) {
  constexpr double rounding = 1e-9;  // Relative. Lengths that differ by less are the same.
  const Vector before = edge;
  for (const Vector& step : {second, third, plus(second, third), minus(second, third)}) {
    const Vector shorter = minus(edge, scaled(step, std::round(dot(edge, step) / dot(step, step))));
    if (dot(shorter, shorter) < (1 - rounding) * dot(edge, edge)) edge = shorter;
  }
  return edge != before;
}

}  // namespace

std::optional<Cell> Cell::from_edges(const std::array<Vector, 3>& edges) {
  const Cell cell{edges};
  const Vector widths = cell.widths();
  for (int axis = 0; axis < 3; ++axis) {
    const bool is_sound = widths[axis] >= least_width && length(edges[axis]) <= most_length;  // Not if NaN.
    if (!is_sound) return std::nullopt;
  }
  return cell;
}

std::optional<Cell> Cell::from_shape(const Vector& lengths, const Vector& angles) {
  for (int axis = 0; axis < 3; ++axis) {
    if (lengths[axis] <= 0 || angles[axis] <= 0 || angles[axis] >= 180) return std::nullopt;
  }
  const auto [a, b, c] = lengths;
  const double b_x = cosine(angles[2]);
  const double b_y = std::sqrt(1 - b_x * b_x);
  const double c_x = cosine(angles[1]);
  const double c_y = (cosine(angles[0]) - b_x * c_x) / b_y;
  const double c_z = std::sqrt(1 - c_x * c_x - c_y * c_y);
  return from_edges({{{a, 0, 0}, {b * b_x, b * b_y, 0}, {c * c_x, c * c_y, c * c_z}}});
}

Vector Cell::lengths() const { return {length(edges[0]), length(edges[1]), length(edges[2])}; }

Vector Cell::angles() const {
  const auto& [a, b, c] = edges;
  return {angle_between(b, c), angle_between(a, c), angle_between(a, b)};
}

Vector Cell::widths() const {
  const std::array<Vector, 3> rows = reciprocal();
  return {1 / length(rows[0]), 1 / length(rows[1]), 1 / length(rows[2])};
}

double Cell::volume() const { return std::abs(dot(edges[0], cross(edges[1], edges[2]))); }

std::array<Vector, 3> Cell::reciprocal() const {
  const auto& [a, b, c] = edges;
  std::array<Vector, 3> rows{cross(b, c), cross(c, a), cross(a, b)};
  const double determinant = dot(a, rows[0]);
  for (Vector& row : rows) {
    for (double& value : row) value /= determinant;
  }
  return rows;
}

// Each open edge is set at right angles to the two others.
Cell Cell::closed(double open_length) const {
  if (open_axes == all_axes) return {{{{open_length, 0, 0}, {0, open_length, 0}, {0, 0, open_length}}}};
  Cell cell{edges};
  for (int axis = 0; axis < 3; ++axis) {
    if ((open_axes >> axis & 1) == 0) continue;
    const Vector normal = cell.reciprocal()[axis];
    cell.edges[axis] = scaled(normal, open_length / length(normal));
  }
  return cell;
}

Cell reduce(Cell cell) {
  constexpr int most_passes = 1000;
  auto& [a, b, c] = cell.edges;
  for (int pass = 0; pass < most_passes; ++pass) {
    if (!shorten(c, a, b) && !shorten(b, a, c) && !shorten(a, b, c)) break;
  }
  return cell;
}

}  // namespace traygrid::md
