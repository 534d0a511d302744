#pragma once

#include <stop_token>

#include "worker/agent/settings.hpp"

namespace traygrid::agent {

// Joins if need be, detects the hardware, and works until `stop` is requested or the owner leaves the grid.
void run_worker(Settings settings, const std::stop_token& stop);

}  // namespace traygrid::agent
