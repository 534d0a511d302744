// Multilevel summation: Coulomb's sum in a time that is linear in the charges and the points.
//
// 1 / r is split into erfc(αr) / r, which a device sums over the near charges, and the smooth erf(αr) / r,
// which the host sums on ever coarser lattices. Lengths are in steps of the grid, as in summation.hpp.
#pragma once

#include "kernels/apps/md/fields/multilevel/filter.hpp"
#include "kernels/apps/md/fields/multilevel/near_charges.hpp"

namespace traygrid::md::fields {

// Says how many terms one sum over these points should take. Each sum also works on all of its points, so
// more points ask for more terms. But those near a point are added in single precision, so they may not
// crowd.
inline std::size_t multilevel_batch_terms(std::size_t points, double spacing) {
  const double terms = static_cast<double>(points) * std::min(0.25, std::pow(spacing, 3));
  return std::clamp(static_cast<std::size_t>(terms), most_batch_terms, 16 * most_batch_terms);
}

// The near part ends at 3 / α, where erfc has fallen to 2e-5.
constexpr double cutoff_widths = 3;
// α times the step of the finest lattice. A larger one saves time, but costs much accuracy.
constexpr double lattice_widths = 0.4;

// The step of the finest lattice, for a grid whose own is `spacing` Å. It is never finer than the grid.
inline double lattice_step(double spacing) { return 1.3 * std::max(1.0, 1 / spacing); }
inline double near_cutoff(double step) { return step * cutoff_widths / lattice_widths; }

class MultilevelSum {
 public:
  // Does the work that all patches of the `region` have in common.
  MultilevelSum(std::span<const PlacedTerm> terms, const Patch& region, double step, int threads);

  // Gives what `Summation::coulomb` does, to about four digits.
  void sum(Summation& summation, const Patch& patch, float contact, std::span<float> values,
           int threads) const;

 private:
  double step_;
  NearCharges near_;
  Block far_;
};

}  // namespace traygrid::md::fields
