// The filter of filtered back-projection.
//
// A view, taken as zero beyond the detector, is convolved with the band-limited ramp of Ramachandran and
// Lakshminarayanan: 1/4 at lag 0, -1 / (pi k)^2 at odd lags k, and 0 at even ones. Sampling |f| instead would
// offset the whole slice. The result goes on beyond the detector, and the slice's corners need that part.
#pragma once

#include <vector>

#include "kernels/apps/tomography/reconstruction/reconstructor.hpp"

namespace traygrid::fbp {

inline constexpr int shortest_filter = 512;  // Below this, the windows' own tails would wrap around.

// The filter's real response at each frequency of a transform, divided by the transform's length. That length
// is a power of two, so long that no pixel sees the convolution wrap around. Bin b, which may be negative, is
// at b modulo the length.
std::vector<float> filter_response(const Geometry& geometry);

// The same for any even length.
std::vector<float> filter_response(Filter filter, std::size_t length);

}  // namespace traygrid::fbp
