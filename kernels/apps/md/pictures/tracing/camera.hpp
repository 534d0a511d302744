// A camera without perspective. It looks down the z axis at atoms that have been turned.
#pragma once

#include <span>
#include <vector>

#include "kernels/apps/md/pictures/layout.h"
#include "kernels/formats/molecules/cell.hpp"

namespace traygrid::md::pictures {

struct Camera {
  // Turns the atoms by so many degrees about x, then about y, and then about z.
  void turn(const Vector& degrees);

  // Gives the box of the turned atoms, whose radii are multiplied by `swelling`.
  Bounds bounds_of(std::span<const Ball> balls, double swelling) const;
  // Puts the middle of such a box in the middle of the picture, and makes the `view` hold it.
  void aim_at(const Bounds& bounds, double zoom, View& view);

  std::vector<Ball> seen(std::vector<Ball> balls) const;
  Vector turned(const Point& point) const;

  std::array<Vector, 3> axes{{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};  // They lead right, up and toward the eye.
  Vector middle{};
};

}  // namespace traygrid::md::pictures
