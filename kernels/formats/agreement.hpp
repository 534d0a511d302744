// Whether two runs of a pack made the same numbers, but for the rounding that sets compute paths apart.
#pragma once

#include "kernels/formats/statistics.hpp"
#include "kernels/kit/files.hpp"

namespace traygrid {

struct Tolerance {
  double norm = 1e-4;        // Relative L2. Compute paths differ by about 1e-6.
  bool allows_gaps = false;  // Whether NaN marks a value as missing, which it must then be in both files.
};

// These take files of raw numbers, of any size.
bool floats_agree(const Source& one, const Source& other, Tolerance tolerance);
bool doubles_agree(const Source& one, const Source& other, Tolerance tolerance);

bool statistics_agree(const Statistics& one, const Statistics& other, Tolerance tolerance);

}  // namespace traygrid
