// A worker runs only the plug-ins that the key which it has pinned for releases has signed.
#pragma once

#include <filesystem>

#include "common/protocol/work.hpp"

namespace traygrid::agent {

// Throws unless the job's library is the one that was signed, for this platform and under the job's name and
// version. `data` is the worker's folder.
void require_trusted_plugin(const JobBrief& job, const std::filesystem::path& data);

}  // namespace traygrid::agent
