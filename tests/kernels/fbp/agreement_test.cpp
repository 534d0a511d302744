#include <doctest/doctest.h>

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <string>
#include <vector>

#include "kernels/apps/tomography/volume.hpp"
#include "tests/kernels/memory_files.hpp"
#include "tests/kernels/run_app.hpp"

namespace traygrid::fbp {
namespace {

constexpr int side = 512;
constexpr float not_a_number = std::numeric_limits<float>::quiet_NaN();

// Three slices, each value off by up to `error` of itself.
std::vector<float> slices(double error = 0) {
  std::vector<float> values(std::size_t{3} * side * side);
  for (int i = 0; i < std::ssize(values); ++i) {
    values[i] = static_cast<float>(std::sin(i * 0.01) * (1 + error * (i % 3) / 2));
  }
  return values;
}

std::vector<float> ending_in(float value) {
  std::vector<float> values = slices();
  values.back() = value;
  return values;
}

MemoryFiles slab_files(const std::vector<float>& values, std::uint64_t clamped_pixels = 0) {
  MemoryFiles files;
  SlabWriter({{0, 3}, side}, {0, 3}, {clamped_pixels}, files).write(values);
  return files;
}

bool agree(const std::string& name, const Files& one, const Files& other) {
  return files_agree(built_in_app("fbp"), name, *one.open(name), *other.open(name));
}

bool agree(const std::string& name, const std::vector<float>& one, const std::vector<float>& other) {
  return replicas_agree("fbp", name, bytes_of(one), bytes_of(other));
}

TEST_CASE("each file of a slab agrees despite rounding, but not at another scale") {
  const MemoryFiles exact = slab_files(slices());
  const MemoryFiles blank = slab_files(std::vector<float>(slices().size()));
  REQUIRE(exact.list("").size() == 3);
  for (const std::string& name : exact.list("")) {
    CAPTURE(name);
    CHECK(agree(name, exact, slab_files(slices(5e-4))));
    CHECK(agree(name, blank, blank));
    CHECK_FALSE(agree(name, exact, slab_files(slices(name == "pictures-0" ? 0.1 : 8e-3))));
    CHECK_FALSE(agree(name, exact, blank));
  }
}

TEST_CASE("one wrong pixel, a value that is not finite or another size disagrees") {
  for (const float value : {slices().back() + 0.02F, not_a_number, std::numeric_limits<float>::infinity()}) {
    CHECK_FALSE(agree("slab-0", slices(), ending_in(value)));
    CHECK_FALSE(agree("slab-0", ending_in(value), slices()));
  }
  CHECK_FALSE(agree("slab-0", {1, 2}, std::vector<float>{1, 2, 0}));
}

TEST_CASE("regrouped pieces must have their unusable pixels in the same places") {
  CHECK(agree("rows-0.views-0", ending_in(not_a_number), ending_in(not_a_number)));
  CHECK_FALSE(agree("rows-0.views-0", slices(), ending_in(not_a_number)));
}

TEST_CASE("summaries must count the same clamped pixels") {
  CHECK_FALSE(agree("summary-0", slab_files(slices(), 1), slab_files(slices(), 2)));
}

}  // namespace
}  // namespace traygrid::fbp
