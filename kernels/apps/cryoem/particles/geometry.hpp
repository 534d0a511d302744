// Rotations, in RELION's convention: A = Rz(psi) Ry(tilt) Rz(rot), and image(x, y) = Σz map(Aᵀ (x, y, z)).
#pragma once

#include <array>
#include <vector>

namespace traygrid::cryoem {

using Vector3 = std::array<double, 3>;

double dot(const Vector3& one, const Vector3& other);
double to_radians(double degrees);
double to_degrees(double radians);

struct Angles {  // In degrees.
  double rot = 0;
  double tilt = 0;
  double psi = 0;
};

struct Rotation {
  // The image's x and y axes, and the direction of view, in the map's frame.
  std::array<std::array<float, 3>, 3> rows{{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};

  static Rotation of(const Angles& angles);
  // Turns the frame about `axis` by its length, in radians. About z, that is Rz.
  static Rotation about(const Vector3& axis);

  Angles angles() const;
  Vector3 row(int index) const { return {rows[index][0], rows[index][1], rows[index][2]}; }
  Rotation operator*(const Rotation& right) const;
};

// The least angle between the two, in degrees, over all of `symmetry`.
double degrees_between(const Rotation& one, const Rotation& other, const std::vector<Rotation>& symmetry);

// Views with psi = 0, spread evenly and `step_degrees` apart. Of those that `symmetry` makes alike there is
// one.
std::vector<Rotation> spread_views(double step_degrees, const std::vector<Rotation>& symmetry);

}  // namespace traygrid::cryoem
