#include "kernels/apps/md/pictures/tracing/camera.hpp"

#include <numbers>

namespace traygrid::md::pictures {

void Camera::turn(const Vector& degrees) {
  for (int axis = 0; axis < 3; ++axis) {
    const double angle = degrees[axis] * std::numbers::pi / 180;
    const Vector u = axes[(axis + 1) % 3];
    const Vector v = axes[(axis + 2) % 3];
    axes[(axis + 1) % 3] = minus(scaled(u, std::cos(angle)), scaled(v, std::sin(angle)));
    axes[(axis + 2) % 3] = plus(scaled(u, std::sin(angle)), scaled(v, std::cos(angle)));
  }
}

Vector Camera::turned(const Point& point) const {
  const Vector place{point.x, point.y, point.z};
  return {dot(axes[0], place), dot(axes[1], place), dot(axes[2], place)};
}

Bounds Camera::bounds_of(std::span<const Ball> balls, double swelling) const {
  Bounds bounds;
  for (const Ball& ball : balls) {
    const Vector centre = turned(ball.centre);
    bounds.join(Bounds{centre, centre}.widened(swelling * ball.radius));
  }
  return bounds;
}

void Camera::aim_at(const Bounds& bounds, double zoom, View& view) {
  constexpr double filled_share = 0.92;
  middle = scaled(plus(bounds.low, bounds.high), 0.5);
  const auto [width, height, depth] = minus(bounds.high, bounds.low);
  view.pixel = static_cast<float>(std::max(width / view.columns, height / view.rows) / (filled_share * zoom));
  view.front = static_cast<float>(depth / filled_share / 2);
}

std::vector<Ball> Camera::seen(std::vector<Ball> balls) const {
  for (Ball& ball : balls) {
    const auto [x, y, z] = to_position(minus(turned(ball.centre), middle));
    ball.centre = {x, y, z};
  }
  return balls;
}

}  // namespace traygrid::md::pictures
