// The processor's versions of the sums in summation.hpp.
#pragma once

#include "kernels/apps/md/fields/sums/summation.hpp"

namespace traygrid::md::fields {

void sum_coulomb(std::span<const PlacedTerm> terms, const Patch& patch, float contact,
                 std::span<float> values, int threads);
void sum_gaussians(std::span<const PlacedTerm> terms, const Patch& patch, std::span<float> values,
                   int threads);

}  // namespace traygrid::md::fields
