#include "kernels/apps/pet/engine/ray.hpp"

#include <algorithm>

#include "kernels/apps/pet/engine/gpu_constants.h"

namespace traygrid::pet {
namespace {

using Place = std::array<double, 3>;  // In voxels, from the centre of the first.

Place place_of(const Vector& point, const Grid& grid) {
  Place place{};
  for (int axis = 0; axis < 3; ++axis)
    place[axis] = static_cast<double>(point[axis]) / grid.voxel_mm[axis] + (grid.size[axis] - 1) / 2.0;
  return place;
}

struct Planes {
  double low = 0;
  double high = 0;

  // To those in which `start + slope * plane` is within one voxel of the `size` voxels.
  void narrow(double start, double slope, int size) {
    if (slope == 0) {
      if (start <= -1 || start >= size) high = -1;
      return;
    }
    const double one = (-1 - start) / slope;
    const double other = (size - start) / slope;
    low = std::max(low, std::min(one, other));
    high = std::min(high, std::max(one, other));
  }
};

}  // namespace

void Ray::set_background(double background) {
  const double code = background > 0 ? std::log2(background) * int{codes_per_doubling} + int{code_of_one} : 0;
  background_code = static_cast<std::uint16_t>(std::clamp<double>(std::round(code), 0, UINT16_MAX));
}

float Ray::background() const {
  if (background_code == 0) return 0;
  return std::exp2(static_cast<float>(background_code - code_of_one) / int{codes_per_doubling});
}

std::optional<Ray> trace(const Line& line, const Grid& grid) {
  const Place from = place_of(line.from, grid);
  const Place to = place_of(line.to, grid);
  const Place extent{std::abs(to[0] - from[0]), std::abs(to[1] - from[1]), std::abs(to[2] - from[2])};
  const auto axis = static_cast<int>(std::ranges::max_element(extent) - extent.begin());
  if (extent[axis] == 0) return std::nullopt;

  const auto slope = [&](int side) { return (to[side] - from[side]) / (to[axis] - from[axis]); };
  const double du = slope(u_axis(axis));
  const double dv = slope(v_axis(axis));
  const double u = from[u_axis(axis)] - du * from[axis];
  const double v = from[v_axis(axis)] - dv * from[axis];
  Planes planes{std::max(std::min(from[axis], to[axis]), 0.0),
                std::min(std::max(from[axis], to[axis]), grid.size[axis] - 1.0)};
  planes.narrow(u, du, grid.size[u_axis(axis)]);
  planes.narrow(v, dv, grid.size[v_axis(axis)]);
  if (std::ceil(planes.low) > planes.high) return std::nullopt;
  return Ray{.u = static_cast<float>(u),
             .du = static_cast<float>(du),
             .v = static_cast<float>(v),
             .dv = static_cast<float>(dv),
             .step_mm = static_cast<float>(length(line.to - line.from) / extent[axis]),
             .first = static_cast<std::int16_t>(std::ceil(planes.low)),
             .end = static_cast<std::int16_t>(planes.high + 1),
             .axis = static_cast<std::uint8_t>(axis)};
}

std::optional<Ray> trace(const Line& line, const Grid& grid, Peak peak) {
  constexpr double reach_in_sigmas = 3.5;
  static_assert(reach_in_sigmas * int{codes_per_sigma} < INT8_MAX);
  std::optional<Ray> ray = trace(line, grid);
  if (!ray) return std::nullopt;
  const double from = place_of(line.from, grid)[ray->axis];
  const double to = place_of(line.to, grid)[ray->axis];
  const double plane = (from + to) / 2 + (to > from ? 1.0 : -1.0) * peak.offset_mm / ray->step_mm;
  const double sigma = peak.sigma_mm / ray->step_mm;
  const double first = std::max<double>(ray->first, std::ceil(plane - reach_in_sigmas * sigma));
  const double end = std::min<double>(ray->end, std::floor(plane + reach_in_sigmas * sigma) + 1);
  if (first >= end) return std::nullopt;
  ray->first = static_cast<std::int16_t>(first);
  ray->end = static_cast<std::int16_t>(end);
  ray->flight_code = static_cast<std::int8_t>(std::round((first - plane) / sigma * int{codes_per_sigma}));
  return ray;
}

}  // namespace traygrid::pet
