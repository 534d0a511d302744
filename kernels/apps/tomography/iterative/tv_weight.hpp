// How strongly `tv` smooths a slice. It is derived from that slice's sinogram alone, and has its unit.
#pragma once

#include <span>

namespace traygrid::fbp {

struct TvWeight {
  double weight = 0;    // Of the total variation, against half of the squared residual.
  double contrast = 0;  // This is about the value of the slice's typical pixel, unless that is air.
};

// `sinogram` is [view][column].
TvWeight derive_tv_weight(std::span<const float> sinogram, int columns);

// The standard deviation of its noise, where the object is.
double estimate_noise(std::span<const float> sinogram, int columns);

}  // namespace traygrid::fbp
