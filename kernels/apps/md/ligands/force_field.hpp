// Finds the Lennard-Jones parameters of a system's atoms.
#pragma once

#include "kernels/formats/molecules/system.hpp"
#include "kernels/formats/molecules/wells.hpp"

namespace traygrid::md::ligands {

// Both functions give a well for each atom of the structure. They throw bad_input if they find none for a
// selected atom, and give this one to any other, which a later frame may select.
constexpr Well unknown_well{.depth = NAN};

// Takes them from --parameters, or else from a prmtop, or else by element. Adds to the system's files and
// warnings.
std::vector<Well> read_wells(const Params& params, const Files& inputs, System& system);

std::vector<Well> wells_by_element(const Structure& structure, const Selection& selected);

}  // namespace traygrid::md::ligands
