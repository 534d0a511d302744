#pragma once

#include "kernels/apps/md/fields/multilevel/filter.hpp"

namespace traygrid::md::fields {

// Gives Σ weight erf(αr) / r in the `patch`, as splines on the finest lattice. That has this `step`, which
// sets α.
Block sum_far_part(std::span<const PlacedTerm> terms, const Patch& patch, double step, int threads);

// Turns those splines into the values at the grid's points.
Filter interpolation(double step);

}  // namespace traygrid::md::fields
