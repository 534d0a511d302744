// Judges a scan's flats and darks, each from a few of its rows.
#pragma once

#include <vector>

#include "kernels/apps/tomography/scan/scan.hpp"

namespace traygrid::fbp {

// Flats with the sample in view, or far too bright. At least one is never among them.
std::vector<int> find_spoilt_flats(const Scan& scan);

// Darks that light has reached. At least one is never among them.
std::vector<int> find_lit_darks(const Scan& scan);

// By how much the flats that were taken at different times differ beyond their noise, as a share of the beam;
// 0 if that is too little to matter.
double measure_drift(const Scan& scan);

}  // namespace traygrid::fbp
