// Blobs that may not be on this machine yet when a task begins. A plan step names all of a job's files, and
// mostly reads a few headers; a pack can compute on its first images while the rest arrive.
#pragma once

#include "common/protocol/file.hpp"

namespace traygrid::runner {

// So many of the blobs that a task has asked for, the latest, stay where it can read them.
inline constexpr std::size_t late_blobs_kept = 64;

// Before each task.
void expect_late_blobs(bool are_late);
// Returns once the blob can be read. If it cannot be had, the agent ends this runner, so that no app mistakes
// that for a fault of its input. Any thread may call.
void await_blob(const Part& blob);
// The agent's answer.
void note_delivery();

}  // namespace traygrid::runner
