// A refinement's plan steps. An iteration is a round of packs that each search and sum their share, and then
// one pack that adds the sums and makes the maps. A lone pack does both.
#pragma once

#include "kernels/app.hpp"
#include "kernels/cryoem/particles/particle_file.hpp"

namespace traygrid::cryoem {

// Checks all inputs and options. The poses are forgotten.
ParticleFile read_refinement_input(const Params& params, const Files& inputs);

// The reference, and the mask if there is one.
std::vector<std::string> maps_of(const Params& params);

Plan plan_refinement(const PlanContext& context);

}  // namespace traygrid::cryoem
