// Chooses the atoms that make up the surface, and their radii. The defaults are those of FreeSASA.
#pragma once

#include "kernels/formats/molecules/system.hpp"

namespace traygrid::md::sasa {

struct Spheres {
  std::vector<int> atoms;    // The counted ones come first, and then those that only cover them.
  std::vector<float> radii;  // Each includes the probe's.
  std::uint64_t counted = 0;
};

// Adds to the system's warnings what it has left out or guessed.
Spheres read_spheres(const Params& params, System& system);

}  // namespace traygrid::md::sasa
