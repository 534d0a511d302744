// traygrid app: `new` and `test` need no master, and the rest need an admin's login.
#pragma once

#include <vector>

#include "common/base/app_description.hpp"

namespace traygrid::cli {

struct Invocation;

// Those apps of the grid that are not built into this program. None if nobody is logged in.
std::vector<AppDescription> published_plugins(const Invocation& typed);

// Of the plug-in that was typed, which is loaded in a sandbox for this.
AppDescription describe_plugin(const Invocation& typed);

}  // namespace traygrid::cli
