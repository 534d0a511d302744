// Looks at a few lines of a scan's pixels, for what would spoil the volume without any other sign.
#pragma once

#include <string>
#include <vector>

#include "kernels/apps/tomography/scan/scan.hpp"

namespace traygrid::fbp {

// Leaves blank flats and darks out of the scan. Adds to its warnings, and throws
// bad_input for flats that cannot be right. The `ignored_files` may be a flat or dark that is missing.
void screen(Scan& scan, const std::vector<std::string>& ignored_files);

}  // namespace traygrid::fbp
