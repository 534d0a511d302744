#pragma once

#include <functional>
#include <stop_token>

#include "worker/agent/core/time.hpp"

namespace traygrid::agent {

class Core;

// Passes an event to the core, on the core's thread, unless the stop has been requested by then. Any thread
// may call it.
using Event = std::function<void(Core&, Time)>;
using Notify = std::function<void(const std::stop_token&, Event)>;

}  // namespace traygrid::agent
