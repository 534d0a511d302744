// The ways in which a program is asked to stop.
#pragma once

#include <functional>

namespace traygrid {

// Calls `stop` on a thread of its own at each Ctrl-C, SIGTERM or hang-up. Call this before starting any
// thread. It also makes a write to a closed pipe an error, not the end of the process.
void on_stop_signal(std::function<void()> stop);

// Calls `stop` on a thread of its own when stdin closes, as it does when the parent that holds it dies.
void on_parent_exit(std::function<void()> stop);

}  // namespace traygrid
