// Views that show something other than the object: the beam was lost, a shutter or a pillar was in the way,
// or they were never written.
#pragma once

#include <span>
#include <vector>

#include "kernels/apps/tomography/center/center.hpp"

namespace traygrid::fbp {

// In ascending order; they leave at least two. Here the probes have NaN where a pixel has no usable value.
// `are_logarithms` says that their unit is known.
std::vector<int> find_spoilt_views(const Probes& probes, bool are_logarithms);

// Closes up the lines of `values`, [sinogram][view][column], without the `spoilt` of its `views`. Returns
// the part that is left.
std::span<float> drop_views(std::span<float> values, int views, int columns, std::span<const int> spoilt);

}  // namespace traygrid::fbp
