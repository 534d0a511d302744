// Refuses poses of which no true map can be made.
#pragma once

#include "kernels/apps/cryoem/particles/dataset.hpp"

namespace traygrid::cryoem {

// Throws bad_input if all views are alike, as angles in radians make them.
void check_views_differ(const std::string& name, std::span<const Particle> particles);

// Whether imposing the symmetry harms the map, as it does where the poses do not have it on RELION's axes.
// Goes by a sample of the images.
bool does_symmetry_harm(const Dataset& dataset, const std::vector<Rotation>& symmetry, const Files& inputs);

}  // namespace traygrid::cryoem
