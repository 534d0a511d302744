// Places and periodic cells. Lengths are in Å and angles in degrees, whatever the file's units.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <optional>

namespace traygrid::md {

using Position = std::array<float, 3>;
using Vector = std::array<double, 3>;

inline Vector to_vector(const Position& position) { return {position[0], position[1], position[2]}; }
inline double dot(const Vector& u, const Vector& v) { return u[0] * v[0] + u[1] * v[1] + u[2] * v[2]; }
inline Vector cross(const Vector& u, const Vector& v) {
  return {u[1] * v[2] - u[2] * v[1], u[2] * v[0] - u[0] * v[2], u[0] * v[1] - u[1] * v[0]};
}

inline Vector plus(const Vector& u, const Vector& v) { return {u[0] + v[0], u[1] + v[1], u[2] + v[2]}; }
inline Vector minus(const Vector& u, const Vector& v) { return {u[0] - v[0], u[1] - v[1], u[2] - v[2]}; }
inline Vector scaled(const Vector& u, double factor) { return {u[0] * factor, u[1] * factor, u[2] * factor}; }
inline double length(const Vector& u) { return std::sqrt(dot(u, u)); }
inline Position to_position(const Vector& u) {
  return {static_cast<float>(u[0]), static_cast<float>(u[1]), static_cast<float>(u[2])};
}

// A box whose edges lie along the axes. It is empty at first.
struct Bounds {
  void include(const Vector& point) {
    for (int axis = 0; axis < 3; ++axis) {
      low[axis] = std::min(low[axis], point[axis]);
      high[axis] = std::max(high[axis], point[axis]);
    }
  }
  void join(const Bounds& other) {
    if (other.low > other.high) return;
    include(other.low);
    include(other.high);
  }
  bool holds(const Vector& point) const {
    return low[0] <= point[0] && point[0] <= high[0] && low[1] <= point[1] && point[1] <= high[1] &&
           low[2] <= point[2] && point[2] <= high[2];
  }
  Bounds widened(double margin) const {
    return {minus(low, {margin, margin, margin}), plus(high, {margin, margin, margin})};
  }

  Vector low{HUGE_VAL, HUGE_VAL, HUGE_VAL};
  Vector high{-HUGE_VAL, -HUGE_VAL, -HUGE_VAL};
};

constexpr double bohr_radius = 0.529177210903;

struct Cell {
  static constexpr std::uint64_t all_axes = 7;

  // Both give nothing for numbers that enclose no volume, which is how files say that there is no cell.
  static std::optional<Cell> from_edges(const std::array<Vector, 3>& edges);
  // With a along x, and b in the plane of x and y.
  static std::optional<Cell> from_shape(const Vector& lengths, const Vector& angles);

  Vector lengths() const;
  Vector angles() const;  // α, β, γ.
  Vector widths() const;  // The distances between opposite faces.
  double volume() const;
  // A position's dot product with row i is its coordinate along edge i, as a fraction of that edge.
  std::array<Vector, 3> reciprocal() const;

  // The cell that repeats as this one does, and along its open axes only after `open_length`.
  Cell closed(double open_length) const;

  std::array<Vector, 3> edges{};  // a, b, c.
  std::uint64_t open_axes = 0;    // Bit i is set if the system does not repeat along edge i.
};

// The cell of the same lattice that has the shortest edges. It must have no open axes.
Cell reduce(Cell cell);

}  // namespace traygrid::md
