// Whether two files of no known format differ only as the same arithmetic does on two machines.
#pragma once

#include "kernels/kit/files.hpp"

namespace traygrid::runner {

// In a text, words and integers must be equal, and other numbers nearly so. Anything else is taken for 32-bit
// floats, of which those that differ must be close. PNG pictures are previews whose bytes tell nothing, and
// always pass.
bool differ_only_by_rounding(const std::string& name, const Source& one, const Source& other);

}  // namespace traygrid::runner
