// Functions on a lattice are sums of quintic B-splines, one at each point. Lengths are in the lattice's
// steps.
#pragma once

#include "kernels/apps/md/fields/multilevel/filter.hpp"

namespace traygrid::md::fields {

// A place between the points 0 and 1 lies under the splines of the points from -2 to 3.
constexpr int spline_points = 6;
constexpr int spline_lead = 2;
// So far reach the taps of `level_gaussians`.
constexpr int gaussian_radius = 15;

// Gives the values of those six splines at `x`, which is from 0 to 1.
inline std::array<double, spline_points> spline_weights(double x) {
  const auto outer = [](double t) { return t * t * t * t * t * (1.0 / 120); };
  const auto middle = [](double t) {
    return (1 + t * (5 + t * (10 + t * (10 + t * (5 - 5 * t))))) * (1.0 / 120);
  };
  const auto inner = [](double t) {
    return (26 + t * (50 + t * (20 + t * (-20 + t * (-20 + 10 * t))))) * (1.0 / 120);
  };
  return {outer(1 - x), middle(1 - x), inner(1 - x), inner(x), middle(x), outer(x)};
}

// A spline is exactly the sum of seven that are half as wide. So these two lose nothing: the first brings
// charges to the next coarser lattice, and the second potentials to the next finer one.
Taps restriction(int coarse);
Taps prolongation(int fine);

// A level takes the part (erf(αr) - erf(αr / 2)) / r of Coulomb's law, and the top level all of erf(αr) / r.
// That is the integral of exp(-t² r²) 2 / √π over t, which four Gaussians stand for. Each turns charges into
// potentials when these weights are applied along all three axes.
using GaussianWeights = std::array<double, 2 * gaussian_radius + 1>;
const std::vector<GaussianWeights>& level_gaussians(bool is_top);

}  // namespace traygrid::md::fields
