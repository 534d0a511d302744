#include "kernels/apps/tomography/iterative/rays.hpp"

#include <cmath>

#include "kernels/apps/tomography/iterative/constants.h"

namespace traygrid::fbp {
namespace {

std::int64_t to_position(double value) { return std::llround(std::ldexp(value, position_bits)); }
std::int32_t to_step(double value) { return static_cast<std::int32_t>(to_position(value)); }

// The steps are rounded, so they are counted from the axis, where the object is.
ViewSteps steps_at(double angle, double center, std::int64_t middle) {
  const double by_column = std::cos(angle);
  const double by_row = -std::sin(angle);
  const bool is_steep = std::abs(by_row) > std::abs(by_column);
  const double along = is_steep ? by_row : by_column;
  const double across = is_steep ? by_column : by_row;
  const double length = 1 / std::abs(along);
  ViewSteps view{.ray_step = to_step(1 / along),
                 .line_step = to_step(-across / along),
                 .column_step = to_step(by_column),
                 .row_step = to_step(by_row),
                 .is_steep = is_steep ? 1 : 0,
                 .length = static_cast<float>(length),
                 .slope = static_cast<float>(std::ldexp(length * length, -position_bits)),
                 .shortfall = static_cast<float>(length * (1 - length))};
  view.first_pixel = middle * (position_unit - view.line_step) - std::llround(center * view.ray_step);
  view.first_bin = to_position(center) - middle * (view.column_step + view.row_step);
  return view;
}

}  // namespace

std::vector<ViewSteps> steps_of(const Rays& rays) {
  std::vector<ViewSteps> views;
  views.reserve(rays.angles.size());
  for (const double angle : rays.angles) views.push_back(steps_at(angle, rays.center, rays.side / 2));
  return views;
}

}  // namespace traygrid::fbp
