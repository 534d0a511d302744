// Brings images and maps to another box and pixel size, about their centres.
#pragma once

#include <vector>

#include "kernels/apps/cryoem/particles/dataset.hpp"

namespace traygrid::cryoem {

// `axes` is 2 for an image and 3 for a map. What lies outside the old box is zero.
std::vector<float> resample(std::vector<float> values, int axes, const Box& from, const Box& to);

// The pixel at p, counted from the centre, gets the value that was at `matrix` × p. The matrix, given by
// rows, is near the identity. What leaves the image at one edge comes back at the other, as its spectrum has
// it.
void warp(std::span<float> image, int side, const std::array<double, 4>& matrix);

}  // namespace traygrid::cryoem
