// A pilot's job: a worker that has just what Slurm has given it, in a folder that goes with it.

#include "cli/commands.hpp"
#include "cli/pilot/commands.hpp"
#include "cli/pilot/folder.hpp"
#include "cli/pilot/relay.hpp"
#include "cli/run_folder.hpp"
#include "common/log.hpp"
#include "common/os/child.hpp"
#include "common/os/host.hpp"
#include "common/program.hpp"

namespace traygrid::cli {
namespace {

namespace fs = std::filesystem;
using namespace pilot;

constexpr std::chrono::minutes time_to_leave{1};

fs::path scratch_folder(const Orders& orders) {
  if (!orders.scratch.empty()) return orders.scratch;
  const auto own = environment_variable("SLURM_TMPDIR");
  return own ? fs::path(*own) : fs::temp_directory_path();
}

std::optional<std::chrono::milliseconds> time_left(const Slurm& slurm, const std::string& job,
                                                   const Orders& orders) {
  const auto start = std::chrono::steady_clock::now();
  try {
    return slurm.time_left(job);
  } catch (const Error& error) {
    log::warn("{}; going by the wall time that was asked for", error.what());
    if (!orders.wall_time) return std::nullopt;
    const auto spent = std::chrono::ceil<std::chrono::milliseconds>(std::chrono::steady_clock::now() - start);
    return *orders.wall_time - std::min(spent, *orders.wall_time);
  }
}

// Slurm tells the drivers which of the node's GPUs are ours. Where we have none it tells them nothing.
std::vector<std::string> arguments_for(const Allocation& allocation) {
  std::vector<std::string> arguments{"--cpus", std::to_string(allocation.cpus.value_or(1))};
  if (allocation.gpus == 0) arguments.insert(arguments.end(), {"--backends", "openmp,serial"});
  if (allocation.memory_bytes)
    arguments.insert(arguments.end(), {"--memory", std::to_string(*allocation.memory_bytes)});
  if (allocation.wall_time)
    arguments.insert(arguments.end(), {"--wall-time", fmt::format("{}ms", allocation.wall_time->count())});
  return arguments;
}

// The secrets travel here, where no other account sees them.
std::map<std::string, std::string> environment_for(const Orders& orders) {
  std::map<std::string, std::string> environment{{"TRAYGRID_WORKER_INVITE", format_invite(orders.access)}};
  if (orders.relay) {
    environment.insert(
        {{"https_proxy", fmt::format("http://{}:{}@{}", relay_user, orders.relay_password, *orders.relay)},
         {"no_proxy", ""},
         {"NO_PROXY", ""}});
  }
  return environment;
}

}  // namespace

int be_pilot(const Invocation& typed, const std::string& data) {
  const auto job = environment_variable("SLURM_JOB_ID");
  if (!job) throw bad_input("this is run by the jobs of 'traygrid pilot slurm', not by hand");
  const Orders orders = Folder(data).load_orders();
  if (orders.access.urls.empty()) throw bad_input("{} holds no orders for a pilot", data);
  const RunFolder scratch(scratch_folder(orders), "traygrid-pilot-");
  Allocation allocation = own_allocation();
  allocation.wall_time = time_left(Slurm(scratch.path(), typed.stop), *job, orders);

  std::vector<std::string> arguments = arguments_for(allocation);
  arguments.insert(arguments.end(), orders.worker_arguments.begin(), orders.worker_arguments.end());
  arguments.insert(
      arguments.end(),
      {"--data", (scratch.path() / "worker").string(), "--name", orders.name + '-' + *job, "--pilot-group",
       orders.group, "--when", "always", "--priority", "normal", "--updates", "off", "--end-with-parent"});
  log::info("job {} is on {}", *job, host_name());
  Child worker({.program = "traygrid-agent", .arguments = arguments, .environment = environment_for(orders)});
  const std::stop_callback pass_on(typed.stop, [&] { worker.release(); });
  while (worker.read_line()) {
  }
  const std::string ending = worker.finish(time_to_leave);
  if (ending == "exited with status 0") return exit_status::done;
  log::warn("the worker {}", ending);
  return exit_status::failed;
}

}  // namespace traygrid::cli
