#include "kernels/apps/tomography/center/center.hpp"

#include <doctest/doctest.h>

#include <cmath>
#include <random>

#include "tests/kernels/fbp/phantom.hpp"

namespace traygrid::fbp {
namespace {

std::optional<double> center_of(const Phantom& phantom, float noise = 0) {
  Sample sample = phantom.line_integrals();
  std::mt19937 random(1);
  std::normal_distribution<float> normal;
  for (float& value : sample.pixels) value += 0.3F + noise * normal(random);  // Air need not read as zero.
  return find_center({phantom.columns, in_radians(phantom.degrees), sample.pixels});
}

void check_found(const Phantom& phantom, float noise, double tolerance) {
  CAPTURE(phantom.center);
  CAPTURE(phantom.degrees.size());
  CHECK(std::abs(center_of(phantom, noise).value_or(-1) - phantom.center) < tolerance);
}

TEST_CASE("the centre is found from one row, wherever it is and however the views lie") {
  for (const auto& degrees : {steps(0, 1, 180), steps(90, -2, 91), steps(0, 3, 120), steps(0, 360.0 / 91, 91),
                              steps(0, 111.246, 100), steps(0, 9, 20), steps(0, 1, 160), steps(-60, 3, 41)}) {
    for (const double center : {80.4, 100.75, 123.1}) {
      check_found({200, 1, center, degrees, 60}, 0, 0.3);
      check_found({200, 1, center, degrees, 60}, 0.01F, 1);
    }
  }
}

TEST_CASE("heavy noise does not hide the centre of a half or a whole turn") {
  for (const int views : {180, 360}) check_found({256, 1, 140.3, steps(0, 1, views), 100}, 0.1F, 1);
}

TEST_CASE("the object may be wider than the detector") {
  for (const int views : {360, 361, 720}) check_found({200, 1, 88.6, steps(0, 0.5, views), 180}, 0.005F, 0.5);
}

TEST_CASE("the axis of a whole turn may lie near the detector's edge") {
  check_found({256, 1, 30.2, steps(0, 1, 360), 150}, 0.005F, 0.5);
  check_found({512, 1, 20.2, steps(0, 1, 360), 150}, 0.002F, 0.5);
}

TEST_CASE("no centre is made up where the views do not tell") {
  CHECK(!center_of({200, 1, 90, steps(-60, 3, 41), 250}));
  const std::vector<double> angles = in_radians(steps(0, 2, 90));
  for (const int columns : {1, 2, 7, 64})
    CHECK(!find_center({columns, angles, std::vector<float>(angles.size() * columns)}));
}

}  // namespace
}  // namespace traygrid::fbp
