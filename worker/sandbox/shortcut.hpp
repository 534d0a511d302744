// A short name for a command runner's scratch folder, where the sandbox cannot give it one.
//
// Programs make local sockets under TMPDIR and HOME, and the path of a socket has room for about 100 bytes.
#pragma once

#include <filesystem>

#include "worker/sandbox/policy.hpp"

namespace traygrid::sandbox {

// Makes a link to the scratch folder in one of the system's temporary folders, for the caller to remove.
// Empty if none is needed, or none can be made.
std::filesystem::path make_shortcut(const Policy& policy);

}  // namespace traygrid::sandbox
