// A line as Joseph's projector walks it: through the planes of voxels across the axis that it follows most
// closely, interpolating between four voxels in each.
#pragma once

#include <cstdint>
#include <optional>

#include "kernels/apps/pet/geometry.hpp"

namespace traygrid::pet {

// It meets plane k at (u + k du, v + k dv), counted in voxels. projector.cl has the same struct.
struct Ray {
  float u = 0;
  float du = 0;
  float v = 0;
  float dv = 0;
  float step_mm = 0;  // From one plane to the next.
  float weight = 1;   // What back-projection spreads along it.
  std::int16_t first = 0;
  std::int16_t end = 0;
  std::uint8_t axis = 0;
  std::int8_t flight_code = 0;  // See gpu_constants.h.
  // What projection adds to its integral, as a logarithm: see gpu_constants.h. The code 0 stands for nothing.
  std::uint16_t background_code = 0;

  // It is kept to a part in a thousand.
  void set_background(double background);
  float background() const;
};
static_assert(sizeof(Ray) == 32);

// The axes within the planes across `axis`.
constexpr int u_axis(int axis) { return axis == 0 ? 1 : 0; }
constexpr int v_axis(int axis) { return axis == 2 ? 1 : 2; }

// Nothing if the line misses the grid.
std::optional<Ray> trace(const Line& line, const Grid& grid);

// Where on its line a time of flight puts a decay: so far from the middle towards the second end, give or
// take.
struct Peak {
  float offset_mm = 0;
  float sigma_mm = 0;
};

// The ray has only the planes that are near the peak.
std::optional<Ray> trace(const Line& line, const Grid& grid, Peak peak);

}  // namespace traygrid::pet
