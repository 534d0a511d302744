// traygrid-runner computes packs of one command job. It links no science code, which takes ten times as long
// to load as all the rest.

#include "common/program.hpp"
#include "worker/runner/command.hpp"
#include "worker/runner/comparison.hpp"
#include "worker/runner/serve.hpp"

namespace traygrid::runner {
namespace {

Result compute(const Setup& setup, const Task& task) {
  if (task.lease.rivals.empty()) return run_command(setup, task);
  return compare_rivals(setup, task.lease.rivals, have_equal_bytes);
}

}  // namespace
}  // namespace traygrid::runner

int main(int argc, char** argv) {
  using namespace traygrid::runner;
  return traygrid::run_program(command_program, [&]() -> int {
    const std::vector<std::string> arguments(argv + 1, argv + argc);
    if (arguments == std::vector<std::string>{"--try-sandbox"}) try_sandbox();
    serve(arguments, compute);
  });
}
