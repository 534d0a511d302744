#include "worker/runner/core/rounding.hpp"

#include <doctest/doctest.h>

#include <cstring>
#include <limits>

namespace traygrid::runner {
namespace {

class Bytes final : public Source {
 public:
  explicit Bytes(std::string bytes) : bytes_(std::move(bytes)) {}
  std::uint64_t size() const override { return bytes_.size(); }
  void read(std::uint64_t offset, std::span<std::byte> bytes) const override {
    std::memcpy(bytes.data(), &bytes_.at(offset), bytes.size());
  }

 private:
  std::string bytes_;
};

bool alike(const std::string& one, const std::string& other) {
  return differ_only_by_rounding("file", Bytes(one), Bytes(other));
}

std::string map_of(const std::vector<float>& values) {
  return std::string("MAP \0\0\0\0", 8)
      .append(reinterpret_cast<const char*>(values.data()), 4 * values.size());
}

TEST_CASE("texts are alike if only the last digits of their fractions differ") {
  CHECK(alike("r,g\n2.75,3.200001\n", "r,g\n2.75,3.199999\n"));
  CHECK(alike("shift  0.0001 1.25e-07", "shift -0.0000 1.2501e-07"));
  CHECK_FALSE(alike("r,g\n2.75,3.2\n", "r,g\n2.75,22.0\n"));
  CHECK_FALSE(alike("0.5", "0.6"));
  CHECK_FALSE(alike("1.25e-07", "2.5e-07"));
  CHECK_FALSE(alike("pairs 1000000", "pairs 1000001"));
  CHECK_FALSE(alike("name OW", "name HW"));
  CHECK_FALSE(alike("1.5\n", "1.5\n2.5\n"));
}

TEST_CASE("floats are alike if those that differ are close, whatever stands in their header") {
  CHECK(alike(map_of({1, 2, 1e-9F}), map_of({1.000001F, 2, -1e-9F})));
  CHECK_FALSE(alike(map_of({1, 2, 3}), map_of({1, 2, 3.5})));
  CHECK_FALSE(alike(map_of({1, 2}), map_of({1, std::numeric_limits<float>::quiet_NaN()})));
  CHECK_FALSE(alike(map_of({1, 2}), map_of({1, 2, 3})));
}

}  // namespace
}  // namespace traygrid::runner
