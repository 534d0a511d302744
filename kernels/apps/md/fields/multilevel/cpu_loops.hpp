// The loops in which a processor spends the time of a multilevel sum.
#pragma once

#include "kernels/apps/md/fields/sums/summation.hpp"

namespace traygrid::md::fields {

// This is the processor's version of `Summation::near_coulomb`.
void sum_near_coulomb(const NearCharges& charges, const Patch& patch, float contact, std::span<float> values,
                      int threads);

// sums[i] += Σ weights[k] rows[k stride + i]
void add_weighted_rows(std::span<const float> weights, const float* rows, std::size_t stride,
                       std::span<float> sums);

}  // namespace traygrid::md::fields
