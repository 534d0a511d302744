#include "master/scheduler/placement.hpp"

#include <algorithm>

#include "common/plugin/job.hpp"
#include "common/protocol/shares.hpp"
#include "common/text/quantities.hpp"

namespace traygrid::scheduler {
namespace {

bool can_take(const ComputePath& path, const Terms& job) {
  return path.usable() && job.execution.computes_on(path.backend) &&
         job.needs.backend.value_or(path.backend) == path.backend;
}

// A GPU is fed by four of the cores that fall to it, or by half of them up to eight.
int feeders_of(const Hardware& hardware, int gpus) {
  const int cpus = std::max(hardware.cpus / std::max(gpus, 1), 1);
  return std::min(cpus, std::clamp(cpus / 2, 4, 8));
}

// Says what the cores that would feed a GPU could do by themselves.
double feeders_gflops(const Hardware& hardware) {
  double of_one_core = 0;
  for (const ComputePath& path : hardware.paths) {
    if (path.backend == Backend::openmp) of_one_core = std::max(of_one_core, path.gflops / hardware.cpus);
    if (path.backend == Backend::serial) of_one_core = std::max(of_one_core, path.gflops);
  }
  return of_one_core * feeders_of(hardware, resources_of(hardware).gpus);
}

// An app is not given a card that is slower than its feeders, unless the job asks for one.
bool suits(const Card& card, const Terms& job, const Hardware& hardware) {
  if (job.execution.backends.empty()) return is_made_by(card, job.needs.gpu_maker);
  const double least_gflops = job.needs.gpus > 0 || job.needs.backend ? 0 : feeders_gflops(hardware);
  return std::ranges::any_of(hardware.paths, [&](const ComputePath& path) {
    return path.gpu && path.identity == card.identity && path.gflops >= least_gflops && can_take(path, job);
  });
}

int suitable_gpus(const Terms& job, const Hardware& hardware) {
  return static_cast<int>(
      std::ranges::count_if(hardware.gpus, [&](const Card& card) { return suits(card, job, hardware); }));
}

// The worker chooses the cards, so any that are taken may be the suitable ones.
int free_gpus(const Terms& job, const Hardware& hardware, const Resources& free) {
  return suitable_gpus(job, hardware) - (resources_of(hardware).gpus - free.gpus);
}

bool has_path(const Hardware& hardware, const Terms& job, bool gpu) {
  return std::ranges::any_of(hardware.paths,
                             [&](const ComputePath& path) { return path.gpu == gpu && can_take(path, job); });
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
  if (const int gpus = suitable_gpus(job, hardware); gpus > 0) {
    if (free_gpus(job, hardware, free) > 0)
      return Resources{needs.cpus.value_or(std::min(feeders_of(hardware, gpus), free.cpus)), 1,
                       needs.memory_bytes};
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
      return fmt::format("the share {} (--share {})", share.path, share.text());
  }
  if (auto need = unmet_sandbox_need(job, worker.profile)) return need;
  if (needs.network && !worker.profile.allows_network)
    return "its owner's consent to the network (--allow-network)";
  if (needs.gpus > std::ssize(hardware.gpus)) return counted(needs.gpus, "GPU");
  if (job.execution.backends.empty() && needs.gpus > suitable_gpus(job, hardware)) {
    return fmt::format("{} made by {} (--gpu-maker chooses another)", counted(needs.gpus, "GPU"),
                       needs.gpu_maker.empty() ? "nvidia" : needs.gpu_maker);
  }
  if (needs.cpus.value_or(1) > hardware.cpus) return counted(needs.cpus.value_or(1), "core");
  if (needs.memory_bytes > hardware.memory_bytes) return format_size(needs.memory_bytes) + " of memory";
  return job.execution.backends.empty() ? std::nullopt : unmet_app_need(job, worker.profile);
}

std::optional<Resources> place(const Terms& job, const Offer& worker, const Resources& free) {
  if (free.cpus == 0 || unmet_need(job, worker)) return std::nullopt;
  if (worker.planner) return Resources{.cpus = 1};
  if (job.execution.backends.empty() && job.needs.gpus > 0 &&
      job.needs.gpus > free_gpus(job, worker.profile.hardware, free))
    return std::nullopt;
  const auto share = !job.execution.backends.empty()
                         ? place_app(job, worker.profile.hardware, free)
                         : Resources{job.needs.cpus.value_or(1), job.needs.gpus, job.needs.memory_bytes};
  return share && free.covers(*share) ? share : std::nullopt;
}

}  // namespace traygrid::scheduler
