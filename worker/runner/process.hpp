// Runs a user's program.
#pragma once

#include <chrono>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "worker/runner/capture.hpp"

namespace traygrid::runner {

struct Process {
  std::vector<std::string> argv;
  std::map<std::string, std::string> environment;  // All of it. Its PATH finds the program.
  std::filesystem::path folder;
  std::optional<std::chrono::milliseconds> timeout;
};

struct Ending {
  std::optional<int> exit_code;  // As a shell would give it; nothing after a time-out.
  std::string failure;           // Empty after exit status 0.
  Capture output;
  Capture errors;
};

// Call once, before starting any thread.
void prepare_for_processes();

// Returns when the first process has ended and all that it started have been killed.
Ending run_process(const Process& process);

// Kills every descendant and ends this program at once. Any thread may call.
[[noreturn]] void exit_with_descendants();

}  // namespace traygrid::runner
