// A scan without flats may hold line integrals, or transmission whose logarithm is still to be taken.
#pragma once

#include <string_view>

#include "kernels/apps/tomography/scan/scan.hpp"

namespace traygrid::fbp {

// Sets the scan's `air` if it holds transmission, and drops its darks if not. `choice` is that of --values.
// Throws bad_input if it is "auto" and the pixels leave doubt.
void settle_values(Scan& scan, std::string_view choice);

}  // namespace traygrid::fbp
