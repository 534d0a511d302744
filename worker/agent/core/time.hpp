#pragma once

#include <chrono>

namespace traygrid::agent {

// The core is handed the time, and never reads a clock.
using Time = std::chrono::steady_clock::time_point;

}  // namespace traygrid::agent
