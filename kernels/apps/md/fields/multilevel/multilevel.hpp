// Multilevel summation: Coulomb's sum in a time that is linear in the charges and the points.
//
// 1 / r is split into erfc(αr) / r, which a device sums over the near charges, and the smooth erf(αr) / r,
// which the host sums on ever coarser lattices. Lengths are in steps of the grid, as in summation.hpp.
#pragma once

#include "kernels/apps/md/fields/sums/summation.hpp"

namespace traygrid::md::fields {

// Says how many terms one call should take. Each call also works on all of its points, so more points ask for
// more terms. A sum in single precision meets only the near ones.
inline std::size_t multilevel_batch_terms(std::size_t points) {
  return std::clamp(points / 4, most_batch_terms, 16 * most_batch_terms);
}

// The near part ends at 3 / α, where erfc has fallen to 2e-5.
constexpr double cutoff_widths = 3;
// α times the step of the finest lattice. A larger one saves time, but costs much accuracy.
constexpr double lattice_widths = 0.4;

// The step of the finest lattice, for a grid whose own is `spacing` Å. It is never finer than the grid.
inline double lattice_step(double spacing) { return 1.3 * std::max(1.0, 1 / spacing); }
inline double near_cutoff(double step) { return step * cutoff_widths / lattice_widths; }

// Gives what `Summation::coulomb` does, to about four digits.
void sum_multilevel(Summation& summation, std::span<const PlacedTerm> terms, const Patch& patch, double step,
                    float contact, std::span<float> values, int threads);

}  // namespace traygrid::md::fields
