// The colours of atoms.
#pragma once

#include "kernels/formats/molecules/selection.hpp"
#include "kernels/formats/molecules/structure.hpp"

namespace traygrid::md::pictures {

// Gives a linear colour, as in layout.h, for each of the `atoms`. The `scheme` is element, chain or residue.
std::vector<unsigned> colours_of(const Structure& structure, const Selection& atoms,
                                 const std::string& scheme);

}  // namespace traygrid::md::pictures
