// Point groups, on RELION's axes.
#pragma once

#include <string_view>
#include <vector>

#include "kernels/apps/cryoem/particles/geometry.hpp"

namespace traygrid::cryoem {

// The rotations of Cn, Dn, T, O, I or I1 to I4, the identity first. Throws bad_input for any other name.
std::vector<Rotation> point_group(std::string_view name);

}  // namespace traygrid::cryoem
