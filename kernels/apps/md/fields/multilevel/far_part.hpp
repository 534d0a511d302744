#pragma once

#include "kernels/apps/md/fields/sums/summation.hpp"

namespace traygrid::md::fields {

// Adds Σ weight erf(αr) / r to the patch's `values`. The finest lattice has this `step`, which sets α.
void add_far_part(std::span<const PlacedTerm> terms, const Patch& patch, double step, std::span<float> values,
                  int threads);

}  // namespace traygrid::md::fields
