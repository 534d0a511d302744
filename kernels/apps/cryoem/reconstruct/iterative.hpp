// SIRT, and ART by blocks: map += relaxation / (images x box) * Aᵀ R (images - A map).
//
// A projects the map and applies the CTF. No ray is longer than the box, which gives the step. R weights each
// shell by one over the mean square of the CTF, so that what the microscope weakened converges as fast as the
// rest. SIRT takes all images in each step, and ART one block of them.
#pragma once

#include "kernels/apps/cryoem/maps/map.hpp"
#include "kernels/apps/cryoem/workshop.hpp"
#include "kernels/kit/plan.hpp"

namespace traygrid::cryoem {

struct Correction {
  Map map;              // Aᵀ R (images - A map), summed over the symmetry.
  double residual = 0;  // The weighted power of images - A map.
};

Shells row_weights(const Dataset& dataset);

// An empty `map` is all zeros.
Correction correct(Workshop& shop, Dataset& dataset, const Map& map, const Shells& weights,
                   const std::vector<Rotation>& symmetry);

struct Iterations {
  bool in_blocks = false;
  int count = 1;
  std::size_t symmetry_order = 1;
};

tg::Next begin_iterations(tg::Plan& plan, const Dataset& dataset, const Iterations& iterations);

}  // namespace traygrid::cryoem
