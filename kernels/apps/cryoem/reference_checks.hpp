// What `align` and `refine` both ask of a reference: that it has the particles' contrast and the stated
// symmetry.
#pragma once

#include "common/base/params.hpp"
#include "kernels/apps/cryoem/maps/symmetry_axes.hpp"

namespace traygrid::cryoem {

// Inverts a dark reference where the prepared particles are known to be white, and returns whether it did.
bool whiten(std::span<float> reference, const Preparation& preparation);
std::string whitening_warning(const std::string& name);

// Returns what would put the map on the axes of --symmetry, unless it lies there. Throws bad_input if it
// does not have that symmetry.
std::optional<Placement> check_symmetry(const Params& params, const std::string& name, const Map& map,
                                        const Box& box);

}  // namespace traygrid::cryoem
