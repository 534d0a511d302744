// What a refinement is given.
#pragma once

#include "common/base/params.hpp"
#include "kernels/apps/cryoem/particles/particle_file.hpp"
#include "kernels/kit/description.hpp"

namespace traygrid::cryoem {

tg::Description describe_refine();

// Checks all inputs and options. The poses are forgotten.
ParticleFile read_refinement_input(const Params& params, const Files& inputs);

// Also looks at the images, to make the halves independent and to decide how the images are prepared.
ParticleFile prepare_refinement_input(const Params& params, const Files& inputs);

// Names the reference, and the mask if there is one.
std::vector<std::string> maps_of(const Params& params);

}  // namespace traygrid::cryoem
