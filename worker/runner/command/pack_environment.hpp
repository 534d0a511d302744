// The variables that a user's program finds.
#pragma once

#include "common/text/placeholders.hpp"
#include "worker/runner/command/pack_folders.hpp"
#include "worker/runner/core/environment.hpp"

namespace traygrid::runner {

Environment environment_for(const Setup& setup, const Row& row, const PackFolders& folders);

}  // namespace traygrid::runner
