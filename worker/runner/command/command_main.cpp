// traygrid-runner computes packs of one job, a command's or a function's. It links no science code, which
// takes ten times as long to load as all the rest.

#include "common/program.hpp"
#include "worker/doctor/inside.hpp"
#include "worker/runner/command/attendant.hpp"
#include "worker/runner/command/command.hpp"
#include "worker/runner/command/interpreter.hpp"
#include "worker/runner/core/comparison.hpp"
#include "worker/runner/core/room.hpp"
#include "worker/runner/core/serve.hpp"

namespace traygrid::runner {
namespace {

[[noreturn]] void serve_commands(const std::vector<std::string>& arguments) {
  std::optional<PackFolders> folders;
  std::optional<Interpreter> interpreter;
  const auto compute = [&](const Setup& setup, const Task& task) {
    if (!task.lease.rivals.empty()) return compare_rivals(setup, task.lease.rivals, are_identical);
    if (!folders) folders.emplace(setup);
    if (!execution_of(setup.job).takes_turns) return run_command(setup, task, *folders);
    if (!interpreter) interpreter.emplace(setup, *folders);
    return interpreter->compute(task);
  };
  // The agent removes all the files of a runner that ends, which also frees the room of half a result.
  const auto renew = [&](const Result& result) {
    if (has_been_halted() || result.error == lack_of_room) return false;
    return interpreter ? result.outcome == Outcome::done : !folders || folders->clear();
  };
  serve(arguments, compute, renew, pass_to_attendant);
}

}  // namespace
}  // namespace traygrid::runner

int main(int argc, char** argv) {
  using namespace traygrid::runner;
  return traygrid::run_program(command_program, [&]() -> int {
    const std::vector<std::string> arguments(argv + 1, argv + argc);
    if (arguments == std::vector<std::string>{"--try-sandbox"}) try_sandbox();
    if (arguments.size() == 1 && arguments[0] == traygrid::doctor::named_pipe_flag) {
      traygrid::doctor::use_named_pipe(".");
      return traygrid::exit_status::done;
    }
    serve_commands(arguments);
  });
}
