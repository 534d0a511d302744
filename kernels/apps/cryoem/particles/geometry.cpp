#include "kernels/apps/cryoem/particles/geometry.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace traygrid::cryoem {

using std::numbers::pi;

double dot(const Vector3& one, const Vector3& other) {
  return one[0] * other[0] + one[1] * other[1] + one[2] * other[2];
}

double to_radians(double degrees) { return degrees * pi / 180; }
double to_degrees(double radians) { return radians * 180 / pi; }

Rotation Rotation::of(const Angles& angles) {
  return about({0, 0, to_radians(angles.psi)}) * about({0, to_radians(angles.tilt), 0}) *
         about({0, 0, to_radians(angles.rot)});
}

// Rodrigues' formula, transposed.
Rotation Rotation::about(const Vector3& axis) {
  Rotation turn;
  const double angle = std::sqrt(dot(axis, axis));
  if (angle == 0) return turn;
  const double cosine = std::cos(angle);
  const double sine = std::sin(angle);
  for (int row = 0; row < 3; ++row) {
    const int next = (row + 1) % 3;
    const int last = (row + 2) % 3;
    const double along = (1 - cosine) * axis[row] / (angle * angle);
    turn.rows[row][row] = static_cast<float>(along * axis[row] + cosine);
    turn.rows[row][next] = static_cast<float>(along * axis[next] + sine * axis[last] / angle);
    turn.rows[row][last] = static_cast<float>(along * axis[last] - sine * axis[next] / angle);
  }
  return turn;
}

// Psi is what remains once the view is taken out, which also holds at the poles, where rot means nothing.
Angles Rotation::angles() const {
  constexpr double at_pole = 1e-6;
  const Vector3 view = row(2);
  const double sideways = std::hypot(view[0], view[1]);
  Angles angles{.rot = sideways < at_pole ? 0 : to_degrees(std::atan2(view[1], view[0])),
                .tilt = to_degrees(std::atan2(sideways, view[2]))};
  const Rotation unturned = of(angles);
  angles.psi = to_degrees(std::atan2(dot(row(0), unturned.row(1)), dot(row(0), unturned.row(0))));
  return angles;
}

Rotation Rotation::operator*(const Rotation& right) const {
  Rotation product;
  for (int i = 0; i < 3; ++i) {
    for (int j = 0; j < 3; ++j)
      product.rows[i][j] =
          static_cast<float>(dot(row(i), {right.rows[0][j], right.rows[1][j], right.rows[2][j]}));
  }
  return product;
}

double degrees_between(const Rotation& one, const Rotation& other, const std::vector<Rotation>& symmetry) {
  double trace = -1;
  for (const Rotation& element : symmetry) {
    const Rotation mate = other * element;
    trace = std::max(
        trace, dot(one.row(0), mate.row(0)) + dot(one.row(1), mate.row(1)) + dot(one.row(2), mate.row(2)));
  }
  return to_degrees(std::acos(std::min((trace - 1) / 2, 1.0)));
}

// A Fibonacci spiral. A view stays if none of its mates is clearly nearer to a point that lies on no axis.
std::vector<Rotation> spread_views(double step_degrees, const std::vector<Rotation>& symmetry) {
  constexpr double golden_degrees = 360 * (2 - std::numbers::phi);
  const Vector3 centre = Rotation::of({.rot = 13, .tilt = 29}).row(2);
  const double step = to_radians(step_degrees);
  const int count = static_cast<int>(std::ceil(4 * pi / (step * step)));
  std::vector<Rotation> views;
  for (int i = 0; i < count; ++i) {
    const Rotation view =
        Rotation::of({i * golden_degrees, to_degrees(std::acos(1 - (2.0 * i + 1) / count))});
    const auto distance = [&](const Rotation& mate) {
      return std::acos(std::clamp(dot(mate.row(2), centre), -1.0, 1.0));
    };
    const auto is_nearer = [&](const Rotation& element) {
      return distance(view * element) < distance(view) - step / 2;
    };
    if (std::ranges::none_of(symmetry, is_nearer)) views.push_back(view);
  }
  return views;
}

}  // namespace traygrid::cryoem
