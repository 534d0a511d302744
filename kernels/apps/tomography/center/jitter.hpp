// Tells a raw tilt series, whose images the stage has shifted at random, from an aligned one.
#pragma once

#include "kernels/apps/tomography/center/center.hpp"

namespace traygrid::fbp {

// Whether the object jumps to and fro by more than about a column from one angle to the next. If noise hides
// that, it is taken not to.
bool are_views_jittered(const Probes& probes);

}  // namespace traygrid::fbp
