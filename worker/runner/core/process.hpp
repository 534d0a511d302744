// Runs a user's program.
#pragma once

#include <chrono>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "worker/runner/core/environment.hpp"
#include "worker/runner/core/spool.hpp"

namespace traygrid::runner {

struct Process {
  std::vector<std::string> argv;
  Environment environment;  // All of it. Its PATH finds the program.
  std::filesystem::path folder;
  std::optional<std::chrono::milliseconds> timeout;  // For each turn, if it takes turns.
  // It works from each line on its stdin until it prints anything to its stdout.
  bool takes_turns = false;
};

struct Usage {
  std::uint64_t peak_memory_bytes = 0;  // Of the largest process.
  std::chrono::milliseconds cpu_time{};
};

struct Ending {
  std::optional<int> exit_code;  // As a shell would give it; nothing after a time-out.
  std::string failure;           // Empty after exit status 0.
  bool crashed =
      false;  // One of its processes, as far as can be seen, by a signal or fault that was not meant.
  bool was_halted = false;  // It was killed for breaking a limit.
  std::optional<Usage> usage;
};

// Call once, before starting any thread.
void prepare_for_processes();

// A program, and all that it starts. There is one at a time.
class Run {
 public:
  Run(const Process& process, Streams& streams);
  ~Run();

  void begin_turn();
  // Says whether it has ended its turn, and is there for another.
  bool awaits_turn();

  // Takes in what it prints until its first process or its turn has ended or timed out, which returns true;
  // or until `patience` is over, a `nudge` comes, or its stdout overflows or stalls.
  bool await_end(std::chrono::milliseconds patience);
  // Likewise, but true only when no process is left.
  bool await_last_process(std::chrono::milliseconds patience);
  // Takes in what is on its way through the pipes. The program must be still, or gone.
  void take_in_rest();
  // Kills all that is left.
  Ending finish();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

// Any thread may call.
void nudge();

// What holds for all who have a file open for writing.
struct Writers {
  bool only_append = true;
  bool outlive_request_to_end = true;
};

// Those of the named files in `folder` that the program has open for writing.
std::map<std::string, Writers> files_being_written(const std::filesystem::path& folder,
                                                   const std::set<std::string>& names);

// Kills every descendant and ends this program at once. Any thread may call.
[[noreturn]] void exit_with_descendants();

}  // namespace traygrid::runner
