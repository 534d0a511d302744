// A faulty detector pixel draws a stripe down the sinogram, which becomes a ring in the slice.
#pragma once

#include <span>
#include <vector>

namespace traygrid::fbp {

// What to subtract from each column; NaN for one that is stuck or flickers, which this also overwrites.
// `sinogram` is [view][column] of finite line integrals.
std::vector<float> find_stripes(std::span<float> sinogram, int columns);

// Subtracts that, and interpolates the dead columns.
void remove_stripes(std::span<float> sinogram, int columns);

}  // namespace traygrid::fbp
