#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "kernels/apps/tomography/corrections/outliers.hpp"
#include "kernels/apps/tomography/scan/scan.hpp"

namespace traygrid::fbp {

// How many pixels were replaced.
struct Repairs {
  std::uint64_t unusable = 0;
  std::uint64_t outliers = 0;
};

// Replaces a sinogram's outliers and the pixels that have no value, and may remove its stripes.
class SinogramCleaner {
 public:
  // `angles` are those of the sinograms' views.
  SinogramCleaner(const Scan& scan, std::span<const double> angles, bool removes_stripes);

  Repairs clean(std::span<float> sinogram) const;

 private:
  int columns_;
  std::optional<OutlierFinder> outliers_;
  bool removes_stripes_;
};

}  // namespace traygrid::fbp
