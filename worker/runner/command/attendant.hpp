// Stays with a command while it runs: passes on what it prints, saves its checkpoints, and ends it in good
// order when the agent takes it away.
#pragma once

#include "worker/runner/core/messages.hpp"
#include "worker/runner/core/process.hpp"

namespace traygrid::runner {

// For an inquiry, a dismissal or a halt. Any thread may call these.
void pass_to_attendant(const Order& order);
bool has_been_halted();

struct Attendance {
  std::optional<Ending> ending;  // Nothing if it was dismissed.
  std::vector<File> checkpoint;  // What it left then, if that is whole and new.
};

// `patterns` name the files of its checkpoint, in the process's folder. The process is started in `run`,
// unless that holds it from an earlier turn.
Attendance attend(const Setup& setup, AttemptId attempt, const Process& process,
                  const std::vector<std::string>& patterns, Streams& streams, std::optional<Run>& run);

}  // namespace traygrid::runner
