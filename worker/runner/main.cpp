// traygrid-runner computes packs of one job for the agent that started it, or probes one back end.
//
// The main thread only listens. So whatever a pack is doing, the runner notices at once that the agent has
// gone or has let it go, and takes all its descendants with it.

#include <iostream>

#include "common/base/error.hpp"
#include "common/os/child.hpp"
#include "common/os/stop_signal.hpp"
#include "common/program.hpp"
#include "common/protocol/json.hpp"
#include "common/task_queue.hpp"
#include "worker/runner/app_steps.hpp"
#include "worker/runner/command.hpp"
#include "worker/runner/comparison.hpp"
#include "worker/runner/freezer.hpp"
#include "worker/runner/process.hpp"

namespace traygrid::runner {
namespace {

Result attempt(const Setup& setup, const Task& task, std::optional<AppSteps>& app) {
  try {
    if (!task.lease.rivals.empty()) return compare_rivals(setup, task.lease.rivals);
    if (setup.job.is_command()) return run_command(setup, task);
    if (!app) app.emplace(setup);
    return app->run(task);
  } catch (const std::exception& exception) {
    app.reset();  // Its device may be in no state to go on.
    const auto* error = dynamic_cast<const Error*>(&exception);
    return {.outcome = error == nullptr || error->retry_can_help() ? Outcome::failed : Outcome::refused,
            .error = exception.what()};
  }
}

void run_task(const Setup& setup, const Task& task, std::optional<AppSteps>& app) {
  const auto start = running_clock();
  Result result = attempt(setup, task, app);
  result.attempt = task.lease.attempt;
  result.backend = setup.seat.backend;
  result.runtime = std::chrono::round<std::chrono::milliseconds>(running_clock() - start);
  write_line_to_parent(to_json(result));
}

[[noreturn]] void serve() {
  std::ios::sync_with_stdio(false);
  std::string line;
  if (!std::getline(std::cin, line)) exit_with_descendants();
  const auto setup = from_json<Setup>(line);
  std::optional<AppSteps> app;
  ThreadPool computer(1);
  while (std::getline(std::cin, line) && !std::cin.eof()) {
    if (line == freeze_line || line == thaw_line) {
      set_frozen(line == freeze_line);
    } else {
      computer.post([&, task = from_json<Task>(line)] { run_task(setup, task, app); });
    }
  }
  exit_with_descendants();
}

[[noreturn]] void probe(Backend backend, int threads) {
  on_parent_exit(exit_with_descendants);
  write_line_to_parent(to_json(Probe{survey(backend, threads), vector_instructions(), describe_apps()}));
  exit_with_descendants();
}

int run(const std::vector<std::string>& arguments) {
  prepare_for_processes();
  on_stop_signal(exit_with_descendants);
  divert_stdout();
  if (arguments.size() == 1 && arguments[0] == "--serve") serve();
  if (arguments.size() == 3 && arguments[0] == "--probe")
    probe(parse_backend(arguments[1]), std::stoi(arguments[2]));
  throw bad_input("this program is started by traygrid-worker, not by hand");
}

}  // namespace
}  // namespace traygrid::runner

int main(int argc, char** argv) {
  return traygrid::run_program(traygrid::runner::program_name, [&] {
    return traygrid::runner::run({argv + 1, argv + argc});
  });
}
