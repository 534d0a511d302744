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

// A freeze of the runner's own, for as long as it lives.
class Stillness {
 public:
  Stillness();
  Stillness(const Stillness&) = delete;
  ~Stillness();
};

// Asks each of the processes to end. One that is frozen hears it when it thaws.
void ask_descendants_to_end();

// The system's part of a freeze, for the above alone. One resumption undoes any number of suspensions.
void suspend_descendants();
void resume_descendants();

}  // namespace traygrid::runner
