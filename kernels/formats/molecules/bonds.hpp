// Says which atoms are bonded to which.
#pragma once

#include "kernels/formats/molecules/structure.hpp"

namespace traygrid::md {

// Gives the topology's bonds, or else guesses them from the structure's positions. Each is there both ways
// round, and they are sorted.
std::vector<Bond> find_bonds(const Structure& structure);

}  // namespace traygrid::md
