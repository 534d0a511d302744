#pragma once

#include "kernels/apps/tomography/reconstruction/reconstructor.hpp"

namespace traygrid::fbp {

// What an iterative method is asked to do.
struct Solving {
  Method method = Method::sirt;
  int iterations = 0;
  double tv_factor = 1;    // It multiplies the weight that is derived from the data.
  bool is_bounded = true;  // Whether values stay at or above zero.
  double air = 0;          // It is subtracted from the sinograms.
};

}  // namespace traygrid::fbp
