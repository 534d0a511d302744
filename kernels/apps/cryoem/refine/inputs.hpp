// What a refinement is given.
#pragma once

#include "kernels/apps/cryoem/particles/particle_file.hpp"
#include "kernels/apps/cryoem/refine/refinement.hpp"

namespace traygrid::cryoem {

// An app's own options, followed by those of every app that refines.
std::vector<tg::Option> with_refinement_options(std::vector<tg::Option> options);
tg::Option reference_option();
tg::Option low_pass_option();

// Checks the particles, the maps and the options of a refinement. The poses are forgotten, unless
// --from-poses asks for them.
ParticleFile read_refinement_input(const tg::Step& step);
std::vector<std::string> refinement_files(const tg::Step& step, const Dataset& dataset);

// Also looks at the images, to make the halves independent and to decide how the images are prepared, and
// says what it has found.
ParticleFile prepare_refinement_input(tg::Plan& plan);

// Reads --reference and --mask, as far as they are given, and says what it corrects in them.
RefinementStart read_refinement_start(tg::Plan& plan, const Dataset& dataset);

}  // namespace traygrid::cryoem
