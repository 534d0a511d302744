// A worker outlasts its master's absence.
#pragma once

#include <functional>
#include <stop_token>
#include <string_view>

namespace traygrid::agent {

// Calls `action` until it works, pausing longer each time. Throws the error if trying again cannot help, or
// once `stop` is requested. Something untrusted at the master's address counts as an absence if
// `known_master` is set.
void keep_trying(std::string_view what, const std::stop_token& stop, const std::function<void()>& action,
                 bool known_master = true);

}  // namespace traygrid::agent
