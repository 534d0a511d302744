// Refuses poses of which no true map can be made.
#pragma once

#include "common/base/params.hpp"
#include "kernels/apps/cryoem/particles/dataset.hpp"

namespace traygrid::cryoem {

// Throws bad_input if all views are alike, as angles in radians make them.
void check_views_differ(const std::string& name, std::span<const Particle> particles);

// Throws bad_input if imposing --symmetry harms the map, as it does where the poses do not have it on
// RELION's axes. Goes by a sample of the images.
void check_poses_suit_symmetry(const Dataset& dataset, const Params& params, const Files& inputs);

}  // namespace traygrid::cryoem
