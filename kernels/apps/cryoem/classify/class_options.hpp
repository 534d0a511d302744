// What a user may say of a classification.
#pragma once

#include "kernels/apps/cryoem/options.hpp"

namespace traygrid::cryoem {

inline constexpr int least_class_radius = 7;
inline constexpr int most_map_classes = 20;

tg::Option class_iterations_option();
tg::Option class_resolution_option();

struct ClassOptions {
  SearchOptions search;
  int classes = 1;
  int radius = 0;  // Classes are told apart by the frequencies below this.
  int iterations = 16;

  // Throws bad_input for one that does not suit these particles.
  static ClassOptions of(const Params& params, const Dataset& dataset, int usual_classes = 1);

  // The images are binned to this many pixels.
  int box(const Box& whole) const;
};

}  // namespace traygrid::cryoem
