// Blobs that the agent fetches only when they are read. A plan step names all of a job's files, and mostly
// reads a few headers.
#pragma once

#include "worker/runner/messages.hpp"

namespace traygrid::runner {

// So many of the blobs that a task has asked for, the latest, stay where it can read them.
inline constexpr std::size_t late_blobs_kept = 64;

// Returns once the blob can be read. Throws `unavailable` if it cannot be had. Any thread may call.
void await_blob(const Part& blob);
// The agent's answer.
void note_delivery(const Delivery& delivery);
// At the end of a task.
void forget_late_blobs();

}  // namespace traygrid::runner
