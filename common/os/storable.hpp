// Not every name that a job's file may have can be stored on every system.
#pragma once

#include <span>

#include "common/protocol/file.hpp"

namespace traygrid {

// Throws bad_input unless the files can be stored side by side under their names. Windows refuses some
// letters, the names of its devices, a point or a space at the end, and names that differ only in case.
void check_storable(std::span<const File> files);

}  // namespace traygrid
