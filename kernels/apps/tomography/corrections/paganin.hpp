// Phase retrieval from one distance, for an object of one material (Paganin and others, 2002). Each view's
// transmission is divided, at each spatial frequency f, by
//   1 + (2 pi length f)^2,   where length^2 = wavelength * distance * (delta / beta) / (4 pi).
// Beyond the detector, its edge pixels go on.
#pragma once

#include <span>

#include "kernels/formats/image_stack.hpp"

namespace traygrid::fbp {

struct Beam {
  double delta_over_beta = 0;
  double energy_kev = 0;
  double distance_mm = 0;
};

double paganin_length_um(const Beam& beam);

// How many pixels away the filter still matters, for a `length` in pixels.
int paganin_reach(double length);

// Filters each view of `sinograms`, which is [shape.rows][shape.images][shape.columns] of line
// integrals. NaN stays NaN, and does not spread. `length` is in pixels.
void retrieve_phase(std::span<float> sinograms, Shape shape, double length, int threads);

}  // namespace traygrid::fbp
