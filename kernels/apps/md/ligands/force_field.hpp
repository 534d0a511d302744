// Finds the Lennard-Jones parameters of a system's atoms.
#pragma once

#include "kernels/formats/molecules/system.hpp"
#include "kernels/formats/molecules/wells.hpp"

namespace traygrid::md::ligands {

// Both functions give a well for each of `atoms`, and throw bad_input if they find none for one of them.

// Takes them from --parameters, or else from a prmtop, or else by element. Adds to the system's files and
// warnings.
std::vector<Well> read_wells(const Params& params, const Files& inputs, System& system,
                             const Selection& atoms);

std::vector<Well> wells_by_element(const Structure& structure, const Selection& atoms);

}  // namespace traygrid::md::ligands
