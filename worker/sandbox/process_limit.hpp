// The system limits how many processes and threads an account may have, and packs share that with the worker.
#pragma once

#include <chrono>
#include <optional>
#include <vector>

namespace traygrid::sandbox {

// How long a pack waits for a process while another has taken them all. The agent halts that one sooner.
inline constexpr std::chrono::seconds wait_for_processes{5};

// Keeps a runner and its packs from the last eighth of the limit, so that the worker and its owner can still
// start something. Call it before entering the sandbox, for a user namespace keeps the limit of its maker.
void leave_processes_to_worker();

// Waits, for that long at most, until a new runner can start its threads.
void await_room_for_threads();

// For the agent. How many processes and threads the pack has, if they are more than any pack may have, or if
// they are many and it can start no more.
std::optional<int> processes_if_used_up(const std::vector<int>& pack);

}  // namespace traygrid::sandbox
