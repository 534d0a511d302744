#pragma once

#include <filesystem>

#include "common/protocol/work.hpp"
#include "common/text/input_paths.hpp"
#include "common/text/placeholders.hpp"

namespace traygrid::runner {

// The inputs that a pack's command names by paths of the submitter's machine. They lie in `folder` already.
InputPaths input_paths_of(const JobSpec& job, const Row& row, const std::filesystem::path& folder);

}  // namespace traygrid::runner
