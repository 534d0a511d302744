#pragma once

#include <cstdint>
#include <span>

#include "kernels/apps/tomography/scan/scan.hpp"

namespace traygrid::fbp {

// How many pixels were replaced.
struct Repairs {
  std::uint64_t unusable = 0;
  std::uint64_t outliers = 0;
};

// Replaces the outliers and the pixels that have no value, and may remove the stripes. `sinograms` is
// [row][view][column], and `angles` are those of its views.
Repairs clean_sinograms(std::span<float> sinograms, const Scan& scan, std::span<const double> angles,
                        bool removes_stripes, int threads);

}  // namespace traygrid::fbp
