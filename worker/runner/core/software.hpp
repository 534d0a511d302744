// A job's own software: an archive that is unpacked once on each worker, and put first on its packs' PATH.
#pragma once

#include "worker/runner/core/environment.hpp"

namespace traygrid::runner {

// The tree in an unpacked archive: `folder` itself, or the one folder in it that has a bin/ or a Scripts/.
// Throws bad_input if there is neither.
std::filesystem::path software_root(const std::filesystem::path& folder);

void add_software(const std::filesystem::path& folder, Environment& environment);

}  // namespace traygrid::runner
