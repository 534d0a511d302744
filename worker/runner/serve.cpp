#include "worker/runner/serve.hpp"

#include <iostream>

#include "common/base/error.hpp"
#include "common/os/child.hpp"
#include "common/os/stop_signal.hpp"
#include "common/protocol/json.hpp"
#include "common/task_queue.hpp"
#include "worker/runner/freezer.hpp"
#include "worker/runner/process.hpp"

namespace traygrid::runner {
namespace {

Result attempt(const Setup& setup, const Task& task, const Compute& compute) {
  try {
    return compute(setup, task);
  } catch (const std::exception& exception) {
    const auto* error = dynamic_cast<const Error*>(&exception);
    return {.outcome = error == nullptr || error->retry_can_help() ? Outcome::failed : Outcome::refused,
            .error = exception.what()};
  }
}

void run_task(const Setup& setup, const Task& task, const Compute& compute) {
  const auto start = running_clock();
  Result result = attempt(setup, task, compute);
  result.attempt = task.lease.attempt;
  result.backend = setup.seat.backend;
  result.runtime = std::chrono::round<std::chrono::milliseconds>(running_clock() - start);
  write_line_to_parent(to_json(result));
}

}  // namespace

void become_runner() {
  prepare_for_processes();
  on_stop_signal(exit_with_descendants);
  divert_stdout();
}

// This thread only listens. So whatever a pack is doing, the runner notices at once that the agent has gone
// or has let it go, and takes all its descendants with it.
void serve(const std::vector<std::string>& arguments, const Compute& compute) {
  if (arguments != std::vector<std::string>{"--serve"})
    throw bad_input("this program is started by traygrid-worker, not by hand");
  std::ios::sync_with_stdio(false);
  std::string line;
  if (!std::getline(std::cin, line)) exit_with_descendants();
  const auto setup = from_json<Setup>(line);
  ThreadPool computer(1);
  while (std::getline(std::cin, line) && !std::cin.eof()) {
    if (line == freeze_line || line == thaw_line) {
      set_frozen(line == freeze_line);
    } else {
      computer.post([&, task = from_json<Task>(line)] { run_task(setup, task, compute); });
    }
  }
  exit_with_descendants();
}

}  // namespace traygrid::runner
