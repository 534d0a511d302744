// A stray photon or a saturated pixel makes one spot of one view far too bright, which draws a line through
// the slice. The object's own features go on from view to view.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace traygrid::fbp {

class OutlierFinder {
 public:
  // For sinograms with these views, in radians.
  OutlierFinder(std::span<const double> angles, int columns);

  struct Found {
    std::uint64_t outliers = 0;
    bool has_gaps = false;  // Whether any value is NaN now.
  };

  // Turns the outliers of `sinogram`, [view][column] of line integrals, into NaN.
  Found mark(std::span<float> sinogram) const;

 private:
  bool stands_out(std::span<const float> sinogram, int rank, int column, float margin) const;

  std::vector<int> order_;  // The views by angle.
  int columns_;
  int reach_;  // How many columns a feature can move from one view to the next.
};

}  // namespace traygrid::fbp
