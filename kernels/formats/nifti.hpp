// NIfTI-1 in a single file.
#pragma once

#include <array>

#include "kernels/formats/envelope.hpp"

namespace traygrid {

// Columns, rows and sections become x, y and z, in scanner millimetres with the middle of the volume at 0.
// No side may exceed 32,767.
Envelope nifti_envelope(Shape shape, const std::array<float, 3>& voxel_mm);

}  // namespace traygrid
