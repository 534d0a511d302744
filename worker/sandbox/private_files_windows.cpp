// On Windows, the container keeps packs to what every user may read.
#include "worker/sandbox/private_files.hpp"

namespace traygrid::sandbox {

std::vector<std::string> private_system_files() { return {}; }

}  // namespace traygrid::sandbox
