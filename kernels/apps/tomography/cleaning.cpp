#include "kernels/apps/tomography/cleaning.hpp"

#include <atomic>

#include "kernels/apps/tomography/corrections/outliers.hpp"
#include "kernels/apps/tomography/corrections/stripes.hpp"
#include "kernels/apps/tomography/scan/sinograms.hpp"
#include "kernels/devices/parallel.hpp"

namespace traygrid::fbp {

Repairs clean_sinograms(std::span<float> sinograms, const Scan& scan, std::span<const double> angles,
                        bool removes_stripes, int threads) {
  const int columns = scan.shape().columns;
  const std::size_t pixels = angles.size() * columns;
  std::optional<OutlierFinder> finder;
  if (scan.despeckles && scan.takes_logarithm()) finder.emplace(angles, columns);
  std::atomic<std::uint64_t> unusable = 0;
  std::atomic<std::uint64_t> outliers = 0;
  parallel_for(threads, static_cast<int>(sinograms.size() / pixels), [&](int row, int /*thread*/) {
    const std::span<float> sinogram = sinograms.subspan(row * pixels, pixels);
    // The search for outliers also notices gaps, so a clean sinogram is read only once.
    const auto found = finder ? finder->mark(sinogram) : OutlierFinder::Found{.has_gaps = true};
    if (found.has_gaps) unusable += repair(sinogram, columns) - found.outliers;
    outliers += found.outliers;
    if (removes_stripes) remove_stripes(sinogram, columns);
  });
  return {unusable, outliers};
}

}  // namespace traygrid::fbp
