// Files that may have been compressed with gzip.
#pragma once

#include <string>

#include "kernels/kit/files.hpp"

namespace traygrid {

constexpr std::size_t most_unpacked_bytes = 1 << 30;

bool is_gzip(const Source& source);

// The file as it is or, if it is gzip, its contents in memory. Throws bad_input if those are damaged or too
// large.
std::unique_ptr<Source> open_unpacked(const Files& files, const std::string& name);

}  // namespace traygrid
