// Places and periodic cells. Lengths are in Å and angles in degrees, whatever the file's units.
#pragma once

#include <array>
#include <optional>

namespace traygrid::md {

using Position = std::array<float, 3>;
using Vector = std::array<double, 3>;

inline Vector to_vector(const Position& position) { return {position[0], position[1], position[2]}; }
inline double dot(const Vector& u, const Vector& v) { return u[0] * v[0] + u[1] * v[1] + u[2] * v[2]; }
inline Vector cross(const Vector& u, const Vector& v) {
  return {u[1] * v[2] - u[2] * v[1], u[2] * v[0] - u[0] * v[2], u[0] * v[1] - u[1] * v[0]};
}

struct Cell {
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

  std::array<Vector, 3> edges{};  // a, b, c.
};

}  // namespace traygrid::md
