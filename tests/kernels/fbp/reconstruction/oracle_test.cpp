// Holds the oracle against mathematics, so that the kernels can be held against the oracle.
#include "tests/kernels/fbp/reconstruction/oracle.hpp"

#include <doctest/doctest.h>

#include <cmath>
#include <numbers>
#include <numeric>

namespace traygrid::fbp::oracle {
namespace {

using std::numbers::pi;

constexpr int columns = 96;
constexpr int middle = columns / 2;
constexpr Disc disc{.x = 14, .y = -9, .radius = 17, .attenuation = 0.02};

// The mean of the 7 x 7 pixels around (x, y).
double mean_near(const std::vector<double>& slice, int x, int y) {
  double sum = 0;
  for (int row = middle + y - 3; row <= middle + y + 3; ++row) {
    for (int column = middle + x - 3; column <= middle + x + 3; ++column)
      sum += slice[row * columns + column];
  }
  return sum / 49;
}

}  // namespace

TEST_CASE("a disc comes back in its place with its attenuation, under every filter") {
  Geometry geometry = even_scan(columns, 150, 51.3);
  for (const Filter filter : all_filters) {
    geometry.filter = filter;
    const auto slice = reconstruct(geometry, project(geometry, disc));
    CHECK(mean_near(slice, 14, -9) / disc.attenuation == doctest::Approx(1).epsilon(0.002));
    CHECK(std::abs(mean_near(slice, -14, 15) / disc.attenuation) < 0.005);
    CHECK(std::abs(mean_near(slice, -44, 44) / disc.attenuation) <
          0.005);  // A corner, off the detector at times.
  }
}

TEST_CASE("the slice has the disc's mass and center of mass") {
  const Geometry geometry = even_scan(columns, 150, 44.6);
  const auto slice = reconstruct(geometry, project(geometry, disc));
  const double mass = std::accumulate(slice.begin(), slice.end(), 0.0);
  double x = 0;
  double y = 0;
  for (int row = 0; row < columns; ++row) {
    for (int column = 0; column < columns; ++column) {
      x += (column - middle) * slice[row * columns + column] / mass;
      y += (row - middle) * slice[row * columns + column] / mass;
    }
  }
  CHECK(mass == doctest::Approx(pi * disc.radius * disc.radius * disc.attenuation).epsilon(0.003));
  CHECK(std::hypot(x - disc.x, y - disc.y) < 0.05);
}

TEST_CASE("a point on the axis peaks at pi times the area under the filter") {
  // The integrals of |f| window(f) over -1/2 < f < 1/2, in the order of all_filters.
  const std::array areas{
      0.25,     2 / (pi * pi), 1 / pi - 2 / (pi * pi), 0.135 - 0.46 / (pi * pi), 0.125 - 0.5 / (pi * pi),
      7.0 / 160};
  Geometry geometry = even_scan(1, 4, 0);
  for (std::size_t i = 0; i < areas.size(); ++i) {
    geometry.filter = all_filters.at(i);
    CHECK(reconstruct(geometry, std::vector(4, 1.0F)).front() ==
          doctest::Approx(pi * areas[i]).epsilon(1e-9));
  }
}

}  // namespace traygrid::fbp::oracle
