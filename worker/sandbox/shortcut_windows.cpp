#include "worker/sandbox/shortcut.hpp"

namespace traygrid::sandbox {

// Programs here talk through named pipes, whose names owe nothing to a folder.
std::filesystem::path make_shortcut(const Policy& /*policy*/) { return {}; }

}  // namespace traygrid::sandbox
