// The software that --requirements and --conda make. The Python package does that work, and the command
// carries the part of it that is needed, so any Python from 3.9 on will do.
#pragma once

#include <filesystem>
#include <stop_token>

#include "cli/submit/draft.hpp"

namespace traygrid::cli {

// Returns an archive in the user's cache, for workers with the system `os`, or for "any" an error.
std::filesystem::path make_environment(const JobOptions& options, const std::string& os,
                                       const std::stop_token& stop);

}  // namespace traygrid::cli
