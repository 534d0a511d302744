#include "master/scheduler/placement.hpp"

#include <algorithm>

#include "common/plugin/job.hpp"
#include "common/protocol/shares.hpp"
#include "common/text/quantities.hpp"

namespace traygrid::scheduler {
namespace {

// A GPU is fed by four of the cores that fall to it, or by half of them up to eight.
int feeders_of(const Hardware& hardware) {
  const int cpus = std::max(hardware.cpus / std::max(resources_of(hardware).gpus, 1), 1);
  return std::min(cpus, std::clamp(cpus / 2, 4, 8));
}

bool has_path(const Hardware& hardware, const Terms& job, bool gpu) {
  return std::ranges::any_of(hardware.paths, [&](const ComputePath& path) {
    const bool has_code = job.execution.computes_on(path.backend);
    return path.usable() && has_code && path.gpu == gpu &&
           job.needs.backend.value_or(path.backend) == path.backend;
  });
}

// A worker whose sandbox is too weak even for the built-in apps lists none.
std::optional<std::string> unmet_sandbox_need(const Terms& job, const WorkerProfile& worker) {
  const Execution& execution = job.execution;
  if (worker.takes_commands || (!execution.has_users_code && !worker.apps.empty())) return std::nullopt;
  const char* work = execution.starts_programs ? "commands" : execution.loads_plugin ? "plug-ins" : "apps";
  return fmt::format("a sandbox for {} ('traygrid workers' says what would mend that)", work);
}

std::optional<std::string> unmet_app_need(const Terms& job, const WorkerProfile& worker) {
  if (job.execution.loads_plugin) {
    if (!worker.apps.contains(plugin::capability)) return "a version of Traygrid that takes plug-ins";
    if (worker.release_key == "")
      return "a release key to check plug-ins with ('traygrid workers' says what to do)";
  } else if (const auto app = worker.apps.find(job.app);
             app == worker.apps.end() || app->second != job.app_version) {
    return fmt::format("version {} of {}", job.app_version, job.app);
  }
  const Hardware& hardware = worker.hardware;
  if (has_path(hardware, job, true) || (job.needs.gpus == 0 && has_path(hardware, job, false))) return {};
  return job.needs.backend ? fmt::format("the {} back end", to_string(*job.needs.backend)) : "a compute path";
}

std::optional<Resources> place_app(const Terms& job, const Hardware& hardware, const Resources& free) {
  const Needs& needs = job.needs;
  if (has_path(hardware, job, true)) {
    if (free.gpus > 0)
      return Resources{needs.cpus.value_or(std::min(feeders_of(hardware), free.cpus)), 1, needs.memory_bytes};
    if (needs.backend) return std::nullopt;  // Whoever asks for OpenCL where there is a GPU means the GPU.
  }
  if (needs.gpus > 0 || !has_path(hardware, job, false)) return std::nullopt;
  return Resources{needs.cpus.value_or(needs.backend == Backend::serial ? 1 : free.cpus), 0,
                   needs.memory_bytes};
}

}  // namespace

std::optional<std::string> unmet_need(const Terms& job, const Offer& worker) {
  if (worker.planner) return std::nullopt;
  const Needs& needs = job.needs;
  const Hardware& hardware = worker.profile.hardware;
  if (!needs.os.empty() && needs.os != hardware.os)
    return fmt::format("the system {}{}", needs.os,
                       job.execution.loads_plugin ? "" : " (--os chooses another)");
  for (const std::string& tag : needs.tags) {
    if (std::ranges::count(worker.profile.tags, tag) == 0) return fmt::format("the tag '{}'", tag);
  }
  for (const Share& share : needs.shares) {
    if (!covers(worker.profile.shares, share))
      return fmt::format("the share {0} (--share {0}{1})", share.path, share.writable ? ":rw" : "");
  }
  if (auto need = unmet_sandbox_need(job, worker.profile)) return need;
  if (needs.network && !worker.profile.allows_network)
    return "its owner's consent to the network (--allow-network)";
  if (needs.gpus > std::ssize(hardware.gpus)) return counted(needs.gpus, "GPU");
  if (needs.cpus.value_or(1) > hardware.cpus) return counted(needs.cpus.value_or(1), "core");
  if (needs.memory_bytes > hardware.memory_bytes) return format_size(needs.memory_bytes) + " of memory";
  return job.execution.backends.empty() ? std::nullopt : unmet_app_need(job, worker.profile);
}

std::optional<Resources> place(const Terms& job, const Offer& worker, const Resources& free) {
  if (free.cpus == 0 || unmet_need(job, worker)) return std::nullopt;
  if (worker.planner) return Resources{.cpus = 1};
  const auto share = !job.execution.backends.empty()
                         ? place_app(job, worker.profile.hardware, free)
                         : Resources{job.needs.cpus.value_or(1), job.needs.gpus, job.needs.memory_bytes};
  return share && free.covers(*share) ? share : std::nullopt;
}

}  // namespace traygrid::scheduler
