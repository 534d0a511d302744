// How large atoms are, in Å.
#pragma once

#include "kernels/formats/molecules/structure.hpp"

namespace traygrid::md {

// Goes by the atom's element, whatever its file says. A bead has Martini's usual size, and a dummy has none.
double radius_of(const Atom& atom);

// Says whether the file gives radii, as PQR does.
bool has_radii(const Structure& structure);

// Gives each atom the file's radius, if it has radii, and otherwise `radius_of`. Either may be 0.
std::vector<float> radii_of(const Structure& structure);

}  // namespace traygrid::md
