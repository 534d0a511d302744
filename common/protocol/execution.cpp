#include "common/protocol/execution.hpp"

#include "common/protocol/program.hpp"

namespace traygrid {

// A plug-in is not trusted to ask for blobs, and a time-out is not for waiting.
Execution execution_of(const JobSpec& job) {
  const Program program = program_of(job);
  if (std::holds_alternative<Command>(program)) return {};
  if (std::holds_alternative<Function>(program)) return {.keeps_runner = true, .takes_turns = true};
  const Plugin* const plugin = std::get_if<Plugin>(&program);
  const bool is_plugin = plugin != nullptr;
  return {.runner = RunnerProgram::app,
          .planning = is_plugin || !job.needs.shares.empty() ? Planning::on_workers : Planning::on_master,
          .backends = is_plugin ? plugin->backends : std::vector(all_backends.begin(), all_backends.end()),
          .has_users_code = is_plugin,
          .starts_programs = false,
          .loads_plugin = is_plugin,
          .can_freeze = false,
          .keeps_runner = true,
          .copies_inputs = false,
          .reads_late = !is_plugin && !job.timeout};
}

}  // namespace traygrid
