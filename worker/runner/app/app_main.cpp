// traygrid-app-runner computes packs of one job of an app, probes one back end, tries a plug-in, or unpacks a
// command's software, whose library would slow every start of the other runner.

#include "common/os/child.hpp"
#include "common/os/stop_signal.hpp"
#include "common/plugin/trial.hpp"
#include "common/program.hpp"
#include "common/protocol/execution.hpp"
#include "common/protocol/json.hpp"
#include "worker/runner/app/app_steps.hpp"
#include "worker/runner/app/plugin_trial.hpp"
#include "worker/runner/app/unpack.hpp"
#include "worker/runner/core/process.hpp"
#include "worker/runner/core/serve.hpp"

namespace traygrid::runner {
namespace {

[[noreturn]] void probe(Backend backend, int threads) {
  become_runner();
  on_parent_exit(exit_with_descendants);
  const auto paths = threads > 0 ? survey(backend, threads) : std::vector<ComputePath>();
  write_line_to_parent(to_json(Probe{paths, vector_instructions(), describe_apps()}));
  exit_with_descendants();
}

Result tell_paths(const Seat& seat) {
  write_line_to_parent(to_json(Word{.paths = survey(seat.backend.value(), seat.threads)}));
  return {.outcome = Outcome::done};
}

int run(const std::vector<std::string>& arguments) {
  if (arguments.size() == 3 && arguments[0] == "--probe")
    probe(parse_backend(arguments[1]), std::stoi(arguments[2]));
  if (arguments.size() == 1 && arguments[0] == plugin::trial_flag) try_plugin();
  std::optional<AppSteps> app;
  serve(arguments, [&](const Setup& setup, const Task& task) {
    if (task.is_survey) return tell_paths(setup.seat);
    if (!execution_of(setup.job).has_rounds()) return unpack_software(setup);
    try {
      if (!app) app.emplace(setup);
      return app->run(task);
    } catch (const std::exception&) {
      app.reset();  // Its device may be in no state to go on.
      throw;
    }
  });
}

}  // namespace
}  // namespace traygrid::runner

int main(int argc, char** argv) {
  return traygrid::run_program(traygrid::runner::app_program, [&] {
    return traygrid::runner::run({argv + 1, argv + argc});
  });
}
