#include "kernels/apps/cryoem/maps/rounded.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <random>

namespace traygrid::cryoem {
namespace {

TEST_CASE("a rounded float is right to a share of its largest neighbour, however faint they all are") {
  constexpr std::size_t block = Rounded::Block::size;
  std::mt19937 random(1);
  std::normal_distribution<float> noise;
  std::vector<float> floats(20 * block + 5);
  for (std::size_t i = block; i < floats.size(); ++i)
    floats[i] = std::ldexp(noise(random), 60 - 6 * static_cast<int>(i / block));

  const std::vector<float> rounded = Rounded::of(floats).floats();
  REQUIRE(rounded.size() == floats.size());
  for (std::size_t first = 0; first < floats.size(); first += block) {
    float largest = 0;
    float worst = 0;
    for (std::size_t i = first; i < std::min(first + block, floats.size()); ++i) {
      largest = std::max(largest, std::abs(floats[i]));
      worst = std::max(worst, std::abs(rounded[i] - floats[i]));
    }
    CHECK(worst <= 1.02F * std::ldexp(largest, -16));
  }
}

}  // namespace
}  // namespace traygrid::cryoem
