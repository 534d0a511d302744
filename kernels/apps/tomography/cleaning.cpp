#include "kernels/apps/tomography/cleaning.hpp"

#include "kernels/apps/tomography/corrections/stripes.hpp"
#include "kernels/apps/tomography/scan/sinograms.hpp"

namespace traygrid::fbp {

SinogramCleaner::SinogramCleaner(const Scan& scan, std::span<const double> angles, bool removes_stripes)
    : columns_(scan.shape().columns), removes_stripes_(removes_stripes) {
  if (scan.despeckles && scan.takes_logarithm()) outliers_.emplace(angles, columns_);
}

// The search for outliers also notices gaps, so a clean sinogram is read only once.
Repairs SinogramCleaner::clean(std::span<float> sinogram) const {
  const auto found = outliers_ ? outliers_->mark(sinogram) : OutlierFinder::Found{.has_gaps = true};
  const std::uint64_t replaced = found.has_gaps ? repair(sinogram, columns_) : 0;
  if (removes_stripes_) remove_stripes(sinogram, columns_);
  return {replaced - found.outliers, found.outliers};
}

}  // namespace traygrid::fbp
