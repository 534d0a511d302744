#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <limits>
#include <numbers>
#include <random>
#include <vector>

#include "kernels/apps/tomography/corrections/paganin.hpp"
#include "kernels/apps/tomography/corrections/stripes.hpp"
#include "tests/kernels/fbp/phantom.hpp"

namespace traygrid::fbp {
namespace {

using std::numbers::pi;

const Phantom phantom{.columns = 256, .rows = 1, .center = 129.3, .degrees = steps(0, 1, 180), .radius = 100};

// How far the slice of `sinogram` lies from that of the clean phantom, in relative L2.
double slice_error(const std::vector<float>& sinogram) {
  const Geometry geometry = oracle::even_scan(phantom.columns, 180, phantom.center);
  static const std::vector<double> clean = oracle::reconstruct(geometry, phantom.line_integrals().pixels);
  const std::vector<double> slice = oracle::reconstruct(geometry, sinogram);
  double error = 0;
  double norm = 0;
  for (std::size_t i = 0; i < slice.size(); ++i) {
    error += std::pow(slice[i] - clean[i], 2);
    norm += std::pow(clean[i], 2);
  }
  return std::sqrt(error / norm);
}

// The errors before and after the removal, once `spoil(column, value)` has changed each pixel.
std::pair<double, double> errors_with(const auto& spoil) {
  std::vector<float> sinogram = phantom.line_integrals().pixels;
  for (int pixel = 0; pixel < std::ssize(sinogram); ++pixel) spoil(pixel % phantom.columns, sinogram[pixel]);
  const double before = slice_error(sinogram);
  remove_stripes(sinogram, phantom.columns);
  return {before, slice_error(sinogram)};
}

TEST_CASE("stripe removal leaves a clean phantom as it is") {
  CHECK(errors_with([](int /*column*/, float& /*value*/) {}).second < 0.015);
}

TEST_CASE("stripe removal keeps a thin cylinder that stands on the axis") {
  const Geometry geometry = oracle::even_scan(512, 20, 255.8);
  for (const double radius : {6.0, 9.4, 14.7, 40.1}) {
    CAPTURE(radius);
    const std::vector<float> clean = oracle::project(geometry, {.radius = radius, .attenuation = 0.02});
    std::vector<float> treated = clean;
    remove_stripes(treated, geometry.columns);
    CHECK(compare(treated, clean).scale == doctest::Approx(1).epsilon(0.01));
  }
}

TEST_CASE("narrow and wide stripes are removed") {
  for (const int width : {1, 2, 5, 15}) {
    CAPTURE(width);
    const auto [before, after] = errors_with([&](int column, float& value) {
      if (Range{70, 70 + width}.contains(column)) value += 0.05F;
      if (Range{150, 150 + width}.contains(column)) value -= 0.04F;
    });
    CHECK(before > 0.07);
    CHECK(after < 0.02);
  }
}

TEST_CASE("stuck and flickering pixels are bridged") {
  std::mt19937 random(1);
  const auto [before, after] = errors_with([&](int column, float& value) {
    if (column == 90) value = 2;
    if (column == 160 || column == 161) value = 0;
    if (column == 110) value += std::uniform_real_distribution(-0.3F, 0.3F)(random);
  });
  CHECK(before > 1);
  CHECK(after < 0.04);
}

TEST_CASE("the uneven gain of all pixels is evened out") {
  std::mt19937 random(1);
  std::vector<float> gains(phantom.columns);
  for (float& gain : gains) gain = std::uniform_real_distribution(-0.01F, 0.01F)(random);
  const auto [before, after] = errors_with([&](int column, float& value) { value += gains[column]; });
  CHECK(after < 0.5 * before);
}

// The filter's kernel on a periodic grid far larger than any image here, as a plain sum over frequencies.
class PaganinOracle {
 public:
  explicit PaganinOracle(double length) : kernel_(side, std::vector<double>(side)) {
    const auto frequency = [](int k) { return 2 * pi * (k - side / 2.0) / side; };
    for (int v = 0; v < side; ++v) {
      for (int x = 0; x < side; ++x) {
        double along = 0;
        for (int u = 0; u < side; ++u) {
          along += std::cos(frequency(u) * (x - side / 2.0)) /
                   (1 + std::pow(length * std::hypot(frequency(u), frequency(v)), 2));
        }
        for (int y = 0; y < side; ++y)
          kernel_[y][x] += along * std::cos(frequency(v) * (y - side / 2.0)) / side / side;
      }
    }
  }

  // `shape` is as for `retrieve_phase`.
  double integral(const std::vector<float>& sinograms, Shape shape, int row, int view, int column) const {
    double sum = 0;
    for (int y = 0; y < side; ++y) {
      const int line = std::clamp(row + y - side / 2, 0, shape.rows - 1) * shape.images + view;
      for (int x = 0; x < side; ++x) {
        const double value =
            sinograms[line * shape.columns + std::clamp(column + x - side / 2, 0, shape.columns - 1)];
        sum += kernel_[y][x] * std::exp(-value);
      }
    }
    return -std::log(sum);
  }

 private:
  static constexpr int side = 128;
  std::vector<std::vector<double>> kernel_;
};

TEST_CASE("phase retrieval agrees with a convolution in double precision") {
  std::mt19937 random(1);
  for (const auto& [shape, length] : {std::pair{Shape{3, 9, 21}, 1.5}, {{2, 1, 30}, 4}, {{1, 14, 5}, 5}}) {
    std::vector<float> measured(shape.pixels());
    for (float& value : measured) value = std::uniform_real_distribution(0.0F, 2.0F)(random);
    std::vector<float> retrieved = measured;
    retrieve_phase(retrieved, shape, length, 2);
    const PaganinOracle oracle(length);
    double worst = 0;
    for (int pixel = 0; pixel < std::ssize(measured); ++pixel) {
      const int line = pixel / shape.columns;
      const double expected =
          oracle.integral(measured, shape, line / shape.images, line % shape.images, pixel % shape.columns);
      worst = std::max(worst, std::abs(retrieved[pixel] - expected));
    }
    CHECK(worst < 1e-4);
  }
}

TEST_CASE("unusable pixels and rows stay marked, and leave no trace in their neighbours") {
  const Shape shape{1, 6, 10};
  std::vector<float> values(shape.pixels(), 1);
  std::fill_n(&values[20], 13, std::numeric_limits<float>::quiet_NaN());
  retrieve_phase(values, shape, 3, 1);
  CHECK(std::ranges::count_if(values, [](float value) { return std::isnan(value); }) == 13);
  CHECK(std::ranges::count_if(values, [](float value) { return std::abs(value - 1) < 1e-5; }) == 47);
}

TEST_CASE("the filter's length follows from the beam") {
  // A wavelength of one angstrom: sqrt(1e-4 um * 1e5 um * 400 pi / (4 pi)).
  CHECK(paganin_length_um({.delta_over_beta = 400 * pi, .energy_kev = 12.39842, .distance_mm = 100}) ==
        doctest::Approx(std::sqrt(1000)));
}

}  // namespace
}  // namespace traygrid::fbp
