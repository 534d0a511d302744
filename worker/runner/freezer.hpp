// Suspends the user's program, and all that it has started. The runner itself stays awake, to end them if
// need be.
#pragma once

#include <chrono>

namespace traygrid::runner {

// Any thread may call these.
void set_frozen(bool frozen);
// Call after starting a process, which a freeze that came before it has missed.
void renew_freeze();
// In all, since this program started.
std::chrono::steady_clock::duration time_frozen();

}  // namespace traygrid::runner
