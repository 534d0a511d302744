// A made-up molecule: compact domains, each a chain of beads, with no symmetry but the one asked for.
#pragma once

#include <complex>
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

// The map, then the map without the fifth of it that lies furthest along x, and then with that part swung
// aside.
std::vector<Map> states_of(Map map, int box, int count);

// The spectrum of a few smooth lumps near the middle of an image, which have a mass of 1 together.
class Lumps {
 public:
  explicit Lumps(Dice& dice);
  std::complex<float> at(int x, int y) const;

 private:
  std::array<std::array<double, 2>, 3> centres_{};  // In boxes.
};

}  // namespace traygrid::cryoem
