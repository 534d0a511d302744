// The volumes among which an ideal gas's pairs would be shared.
#pragma once

#include "kernels/apps/md/rdf/sorted_frame.hpp"
#include "kernels/formats/molecules/run.hpp"

namespace traygrid::md {

double sphere_volume(double radius);

// Up to this radius, a sphere does not meet its own images in any frame.
double whole_sphere_radius(const Run& run);

// For each bin, the share of its shell that is nearer to the centre than to any image of it. A pair counts at
// its nearest image, so there are none in the rest.
std::vector<double> shares_of_shells(const Run& run, const Bins& bins);

}  // namespace traygrid::md
