// Brings images and maps to another box and pixel size, about their centres.
#pragma once

#include <vector>

#include "kernels/cryoem/particles/dataset.hpp"

namespace traygrid::cryoem {

// `axes` is 2 for an image and 3 for a map. What lies outside the old box is zero.
std::vector<float> resample(std::vector<float> values, int axes, const Box& from, const Box& to);

}  // namespace traygrid::cryoem
