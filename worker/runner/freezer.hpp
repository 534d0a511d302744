// Suspends the user's program, and all that it has started. The runner itself stays awake, to end them if
// need be.
#pragma once

#include <chrono>

namespace traygrid::runner {

// Any thread may call these.
void set_frozen(bool frozen);
// Call after starting a process, which a freeze that came before it has missed.
void renew_freeze();
// A clock that stands still during a freeze.
std::chrono::steady_clock::time_point running_clock();

}  // namespace traygrid::runner
