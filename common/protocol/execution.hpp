// How a job is run. It follows from the job's kind, which the scheduler and the agent then need not ask.
//
// It does not travel. An agent works it out for itself, so that no master can talk it out of a safeguard.
#pragma once

#include <algorithm>

#include "common/protocol/submission.hpp"

namespace traygrid {

enum class RunnerProgram { command, app };

// Where the plan steps run that make a job's rounds.
enum class Planning {
  none,  // The job has one round, which is known from the start.
  on_master,
  on_workers,  // The master's machine need not have a job's shares, and runs no plug-in.
};

// The defaults are those of a command.
struct Execution {
  RunnerProgram runner = RunnerProgram::command;
  Planning planning = Planning::none;
  std::vector<Backend> backends;  // A pack gets one of these compute paths. With none, it gets bare cores.
  bool has_users_code = true;     // It runs only in the whole sandbox, and never on the master's machine.
  bool starts_programs = true;    // Its runner keeps their time, and they are held to the job's memory.
  bool loads_plugin = false;      // Its software is a signed library, and no archive.
  bool can_freeze = true;
  bool keeps_runner = false;  // The runner stays from round to round, with all that it has loaded.
  bool copies_inputs = true;  // The runner hashes them as it does so.
  bool reads_late = false;    // A pack may begin before its inputs have come.
  bool takes_turns = false;   // One process computes pack after pack, and more packs may be added to the job.

  bool has_rounds() const { return planning != Planning::none; }
  bool computes_on(Backend backend) const { return std::ranges::count(backends, backend) > 0; }
};

Execution execution_of(const JobSpec& job);

}  // namespace traygrid
