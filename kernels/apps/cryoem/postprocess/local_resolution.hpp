// The resolution about each voxel: where the halves, band by band, cease to correlate within a Gaussian
// window.
#pragma once

#include "kernels/apps/cryoem/maps/map.hpp"
#include "kernels/apps/cryoem/maps/spectrum.hpp"

namespace traygrid::cryoem {

// In Å. `radius` is the whole map's resolution, in cycles across the box.
Map local_resolution(Engine& engine, const std::array<Spectrum, 2>& halves, double radius, const Box& box);

}  // namespace traygrid::cryoem
