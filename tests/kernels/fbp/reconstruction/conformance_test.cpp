// Holds one compute path against the oracle. Most sinograms are noise, which hides no error in any frequency.
#include <doctest/doctest.h>
#include <hwy/targets.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <random>

#include "common/base/error.hpp"
#include "kernels/devices/host_floats.hpp"
#include "tests/kernels/devices/device_under_test.hpp"
#include "tests/kernels/fbp/reconstruction/oracle.hpp"

namespace traygrid::fbp {
namespace {

using oracle::even_scan;

constexpr float not_a_number = std::numeric_limits<float>::quiet_NaN();

Device& device() {
  static const auto opened = open_device_under_test();
  return *opened;
}

std::vector<float> noise(const Geometry& geometry, int slices) {
  std::mt19937 random(slices);
  std::vector<float> sinograms(slices * geometry.angles.size() * geometry.columns);
  std::ranges::generate(sinograms, [&] { return std::uniform_real_distribution<float>(0, 1)(random); });
  return sinograms;
}

// All rows of a small slice; of a large one, the first, the last and some between.
std::vector<int> rows_to_compare(int columns) {
  std::vector<int> rows;
  for (int row = columns - 1; row > 0; row -= columns < 256 ? 1 : columns / 7) rows.push_back(row);
  rows.push_back(0);
  return rows;
}

double relative_error(const Geometry& geometry, std::span<const float> sinogram,
                      std::span<const float> slice) {
  const std::size_t columns = geometry.columns;
  const auto rows = rows_to_compare(geometry.columns);
  const auto expected = oracle::reconstruct(geometry, sinogram, rows);
  double error = 0;
  double norm = 0;
  for (std::size_t i = 0; i < expected.size(); ++i) {
    error += std::pow(slice[rows[i / columns] * columns + i % columns] - expected[i], 2);
    norm += std::pow(expected[i], 2);
  }
  return std::sqrt(error / norm);
}

void check_against_oracle(Reconstructor& reconstructor, const Geometry& geometry,
                          std::span<const float> sinograms) {
  const double tolerance = geometry.precision == Precision::full ? 1e-4 : 1e-3;
  const std::size_t columns = geometry.columns;
  const std::size_t sinogram_size = geometry.angles.size() * columns;
  const std::size_t count = sinograms.size() / sinogram_size;
  std::vector<float> slices(count * columns * columns, not_a_number);
  reconstructor.reconstruct(sinograms, slices);
  CHECK(std::ranges::all_of(slices, [](float value) { return std::isfinite(value); }));
  for (std::size_t slice = 0; slice < count; ++slice) {
    INFO("slice ", slice, " of ", count, ", ", columns, " columns, center ", geometry.center);
    CHECK(relative_error(geometry, sinograms.subspan(slice * sinogram_size, sinogram_size),
                         std::span(slices).subspan(slice * columns * columns)) < tolerance);
  }
}

// Only CUDA has a second precision.
std::vector<Geometry> at_each_precision(Geometry geometry) {
  std::vector<Geometry> geometries{geometry};
  geometry.precision = Precision::fast;
  if (device().backend() == Backend::cuda) geometries.push_back(geometry);
  return geometries;
}

void check_on(const Geometry& scan, std::span<const float> sinograms, Device& on = device()) {
  for (const Geometry& geometry : at_each_precision(scan)) {
    Reconstructor reconstructor(on, geometry);
    check_against_oracle(reconstructor, geometry, sinograms);
  }
}

void check_on_noise(const Geometry& geometry, int slices, Device& on = device()) {
  check_on(geometry, noise(geometry, slices), on);
}

// Passes all on to a real GPU, but has no more memory than it is told.
class SmallGpu final : public Gpu {
 public:
  SmallGpu(Gpu& real, std::size_t bytes) : Gpu(real.limits(), 1), real_(real) {
    restrict_to({.memory_bytes = bytes, .buffer_bytes = bytes / 4, .group_threads = 1024});
  }
  Backend backend() const override { return real_.backend(); }
  std::unique_ptr<GpuProgram> load(const GpuCode& code) override { return real_.load(code); }
  void finish_transfers() override { real_.finish_transfers(); }

 private:
  std::unique_ptr<GpuBuffer> make_buffer(std::size_t bytes) override {
    taken_bytes_ += bytes;
    REQUIRE(taken_bytes_ <= limits().memory_bytes * 0.55);
    return real_.allocate(bytes);
  }

  Gpu& real_;
  std::size_t taken_bytes_ = 0;
};

}  // namespace

TEST_CASE("every filter agrees with the oracle") {
  Geometry geometry = even_scan(70, 45, 33.7);
  for (const Filter filter : oracle::all_filters) {
    geometry.filter = filter;
    check_on_noise(geometry, 2);
  }
}

TEST_CASE("tiny, odd and even widths agree with the oracle") {
  for (const int columns : {1, 2, 3, 31, 32, 33, 211, 300, 641})
    check_on_noise(even_scan(columns, 13, 0.45 * columns), 3);
}

TEST_CASE("a detector of 8192 columns agrees with the oracle") {
  Geometry geometry = even_scan(8192, 2, 4000.3);
  geometry.angles = {0.7, 2.1};
  check_on_noise(geometry, 1);
}

TEST_CASE("a wide, smooth object, of which the filter leaves little, agrees with the oracle") {
  const Geometry geometry = even_scan(1000, 60, 499.5);
  const auto sinogram = oracle::project(geometry, {.x = 10, .y = 20, .radius = 450, .attenuation = 0.01});
  check_on(geometry, sinogram);
}

TEST_CASE("the center may lie at the detector's edge or beyond it") {
  for (const double center : {-100.0, -20.25, 0.0, 99.0, 130.5, 200.0})
    check_on_noise(even_scan(100, 20, center), 1);
}

TEST_CASE("views may come in any number and order, at any angle, with any weight") {
  std::mt19937 random(1);
  for (const int views : {1, 7, 601}) {
    Geometry geometry = even_scan(40, views, 21.5);
    for (double& angle : geometry.angles) angle = std::uniform_real_distribution(-20.0, 20.0)(random);
    for (double& weight : geometry.weights) weight *= std::uniform_real_distribution(0.0, 2.0)(random);
    check_on_noise(geometry, 2);
  }
}

TEST_CASE("one reconstructor takes any number of slices, call after call") {
  for (const Geometry& geometry : at_each_precision(even_scan(37, 24, 18))) {
    Reconstructor reconstructor(device(), geometry);
    for (const int slices : {67, 1, 16, 0, 9, 2})
      check_against_oracle(reconstructor, geometry, noise(geometry, slices));
  }
}

TEST_CASE("values of any size keep their accuracy") {
  const Geometry geometry = even_scan(40, 10, 20);
  std::vector<float> sinograms = noise(geometry, 18);
  for (std::size_t i = 0; i < sinograms.size(); ++i) {
    const std::size_t pair = i / 800;
    sinograms[i] *= std::pow(1e4F, static_cast<float>(pair) - 4);
  }
  check_on(geometry, sinograms);
}

TEST_CASE("work that is larger than the card is split to fit half of it" * needs_gpu_backend()) {
  Gpu* const gpu = device().gpu();
  for (const Geometry& geometry : at_each_precision(even_scan(200, 150, 101.5))) {
    SmallGpu small(*gpu, 4'000'000);  // A batch and its slices take 9 MB.
    Reconstructor reconstructor(small, geometry);
    check_against_oracle(reconstructor, geometry, noise(geometry, 34));
  }
}

TEST_CASE("the widest scan fits a card of 4 GB" * needs_card()) {
  Gpu* const gpu = device().gpu();
  for (const Geometry& geometry : at_each_precision(even_scan(16'384, 10'000, 8192))) {
    SmallGpu of_4_gb(*gpu, 4'000'000'000);
    CHECK_NOTHROW(Reconstructor(of_4_gb, geometry));
  }
}

TEST_CASE("transfers that overlap the kernels give what waiting ones do") {
  for (const Geometry& geometry : at_each_precision(even_scan(path_under_test().gpu ? 1500 : 40, 700, 20))) {
    const std::vector<float> sinograms = noise(geometry, 70);
    std::vector<float> slices(std::size_t{70} * geometry.columns * geometry.columns);
    Reconstructor reconstructor(device(), geometry);
    HostFloats memory(device());
    const std::span<float> both = memory.take(sinograms.size() + slices.size());
    std::ranges::copy(sinograms, both.begin());
    reconstructor.reconstruct(both.first(sinograms.size()), both.last(slices.size()));
    reconstructor.reconstruct(sinograms, slices);
    CHECK(std::ranges::equal(slices, both.last(slices.size())));
  }
}

TEST_CASE("a lesser device gives the same answer") {
  const Geometry geometry = even_scan(150, 50, 71.2);
  const auto lesser = open_device_under_test();
  if (Gpu* gpu = lesser->gpu()) {
    // Room for 26 rows and 5 views at a time.
    gpu->restrict_to({.memory_bytes = 1'000'000, .buffer_bytes = 250'000, .group_threads = 64});
    check_on_noise(geometry, 18, *gpu);
    return;
  }
  for (const auto instructions : hwy::SupportedAndGeneratedTargets()) {
    INFO(hwy::TargetName(instructions));
    hwy::SetSupportedTargetsForTest(instructions);
    check_on_noise(geometry, 18, *lesser);
  }
  hwy::SetSupportedTargetsForTest(0);
}

TEST_CASE("a geometry that cannot be reconstructed is refused") {
  const auto refuses = [](const Geometry& geometry, const char* reason) {
    CHECK_THROWS_WITH_AS(Reconstructor(device(), geometry), doctest::Contains(reason), Error);
  };
  refuses(even_scan(0, 4, 0), "0 columns");
  refuses(even_scan(max_columns + 1, 4, 0), "32769 columns");
  refuses(even_scan(8, 0, 4), "0 angles");
  refuses(even_scan(8, 4, 17), "center 17");
  refuses(even_scan(8, 4, not_a_number), "center nan");
  refuses({.columns = 8, .center = 4, .angles = {0, 1}, .weights = {1}}, "2 angles and 1 weights");
  refuses({.columns = 8, .center = 4, .angles = {not_a_number}, .weights = {1}}, "not a finite number");
}

}  // namespace traygrid::fbp
