// The Fourier method lacks the aliases of linear interpolation, so it meets the oracle on smooth objects.
#include <doctest/doctest.h>
#include <hwy/targets.h>

#include <cmath>
#include <numbers>
#include <random>
#include <vector>

#include "kernels/devices/device.hpp"
#include "tests/kernels/fbp/reconstruction/oracle.hpp"

namespace traygrid::fbp {
namespace {

// Gaussian blobs, other ones in each slice.
std::vector<float> blobs(const Geometry& geometry, int slices) {
  std::mt19937 random(1);
  std::uniform_real_distribution place(-0.2 * geometry.columns, 0.2 * geometry.columns);
  std::vector<float> sinograms;
  for (int slice = 0; slice < slices; ++slice) {
    const double x = place(random);
    const double y = place(random);
    for (const double angle : geometry.angles) {
      const double middle = geometry.center + x * std::cos(angle) - y * std::sin(angle);
      for (int column = 0; column < geometry.columns; ++column)
        sinograms.push_back(static_cast<float>(std::exp(-std::pow((column - middle) / 5, 2))));
    }
  }
  return sinograms;
}

std::vector<float> reconstruct(Geometry geometry, int count, int threads) {
  geometry.method = Method::fourier;
  std::vector<float> slices(static_cast<std::size_t>(count) * geometry.columns * geometry.columns, NAN);
  const auto device = open_device(Backend::openmp, 0, threads);
  Reconstructor(*device, geometry).reconstruct(blobs(geometry, count), slices);
  return slices;
}

double error_of(const Geometry& geometry) {
  constexpr int count = 3;
  const std::vector<float> sinograms = blobs(geometry, count);
  const std::vector<float> slices = reconstruct(geometry, count, 2);
  const std::size_t size = sinograms.size() / count;
  double error = 0;
  double norm = 0;
  auto pixel = slices.begin();
  for (int slice = 0; slice < count; ++slice) {
    for (const double expected :
         oracle::reconstruct(geometry, std::span(sinograms).subspan(slice * size, size))) {
      error += std::pow(*pixel++ - expected, 2);
      norm += expected * expected;
    }
  }
  return std::sqrt(error / norm);
}

constexpr double tolerance = 4e-3;

TEST_CASE("the Fourier method agrees with the oracle at any width and centre, and with any filter") {
  for (const int columns : {63, 64, 97, 300}) {
    CAPTURE(columns);
    CHECK(error_of(oracle::even_scan(columns, 120, 0.47 * columns)) < tolerance);
  }
  Geometry geometry = oracle::even_scan(70, 90, 35);
  for (const Filter filter : oracle::all_filters) {
    geometry.filter = filter;
    CHECK(error_of(geometry) < tolerance);
  }
}

TEST_CASE("the Fourier method takes views at any angle and weight, with any instruction set") {
  std::mt19937 random(1);
  Geometry geometry = oracle::even_scan(64, 200, 30.3);
  for (double& angle : geometry.angles) angle = std::uniform_real_distribution(-20.0, 20.0)(random);
  for (double& weight : geometry.weights) weight *= std::uniform_real_distribution(0.0, 2.0)(random);
  for (int quarter = 0; quarter < 4; ++quarter) geometry.angles[quarter] = quarter * std::numbers::pi / 2;
  for (const auto instructions : hwy::SupportedAndGeneratedTargets()) {
    INFO(hwy::TargetName(instructions));
    hwy::SetSupportedTargetsForTest(instructions);
    CHECK(error_of(geometry) < tolerance);
  }
  hwy::SetSupportedTargetsForTest(0);
}

TEST_CASE("the Fourier method does not depend on the number of threads, even for a tiny slice") {
  for (const int columns : {1, 2, 5, 50}) {
    const Geometry geometry = oracle::even_scan(columns, 30, 0);
    CHECK(reconstruct(geometry, 3, 1) == reconstruct(geometry, 3, 3));
  }
}

}  // namespace
}  // namespace traygrid::fbp
