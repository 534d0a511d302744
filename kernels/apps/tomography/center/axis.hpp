// Finds the direction in which the rotation axis crosses the detector.
#pragma once

#include "kernels/apps/tomography/scan/scan.hpp"

namespace traygrid::fbp {

// Whether a whole view can be had without decoding much of a large scan.
bool has_views_at_hand(const Scan& scan);

// In degrees, as `Turning` takes it, from a few whole views. It is the scan's own `axis_degrees` unless the
// views clearly show another.
double find_axis_degrees(const Scan& scan);

}  // namespace traygrid::fbp
