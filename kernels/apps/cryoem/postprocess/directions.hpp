// A number for each direction, on a grid of cells of equal area: rows by z, and columns by the angle about z.
#pragma once

#include <string>

#include "kernels/apps/cryoem/maps/spectrum.hpp"

namespace traygrid::cryoem {

using ByDirection = std::vector<float>;

// How many particles are seen from each direction, as a multiple of the mean.
ByDirection count_views(std::span<const Particle> particles);

// The resolution in Å, within a cone about each direction. `by_chance` is what the mask alone gives each
// shell.
ByDirection directional_resolution(Spectrum half1, const Spectrum& half2, const Shells& by_chance,
                                   const Box& box);

std::string directions_svg(const ByDirection& values, const std::string& title, const std::string& unit);

}  // namespace traygrid::cryoem
