#include "common/protocol/execution.hpp"

namespace traygrid {

// Users can give an app no software, so one that has some is a plug-in. That is not trusted to ask for blobs,
// and a time-out is not for waiting.
Execution execution_of(const JobSpec& job) {
  if (job.is_command()) return {};
  const bool is_plugin = !job.software.empty();
  Execution execution{
      .runner = RunnerProgram::app,
      .planning = is_plugin || !job.needs.shares.empty() ? Planning::on_workers : Planning::on_master,
      .has_users_code = is_plugin,
      .starts_programs = false,
      .loads_plugin = is_plugin,
      .can_freeze = false,
      .keeps_runner = true,
      .copies_inputs = false,
      .reads_late = !is_plugin && !job.timeout};
  const auto listed = job.env.find(plugin_backends_variable);
  for (const Backend backend : all_backends) {
    if (listed == job.env.end() || listed->second.find(to_string(backend)) != std::string::npos)
      execution.backends.push_back(backend);
  }
  return execution;
}

}  // namespace traygrid
