// A made-up molecule: compact domains, each a chain of beads, with no symmetry but the one asked for.
#pragma once

#include <random>

#include "kernels/apps/cryoem/maps/map.hpp"

namespace traygrid::cryoem {

// The same numbers on every system, which the standard distributions do not promise.
class Dice {
 public:
  Dice(std::uint64_t seed, std::uint64_t stream) : engine_(seed << 32 | stream) {}

  double between(double low, double high);
  Vector3 direction();
  void add_noise(std::span<float> values, float deviation);

 private:
  std::mt19937_64 engine_;
};

Map make_phantom(int box, const std::vector<Rotation>& symmetry, Dice dice);

}  // namespace traygrid::cryoem
