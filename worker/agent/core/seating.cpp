#include "worker/agent/core/seating.hpp"

#include <algorithm>

#include "common/protocol/execution.hpp"

namespace traygrid::agent {
namespace {

std::optional<runner::Seat> seat_command(const Hardware& hardware, const std::set<std::string>& taken_gpus,
                                         const Resources& share) {
  runner::Seat seat{.threads = share.cpus};
  for (const Card& gpu : hardware.gpus) {
    if (std::ssize(seat.gpus) < share.gpus && !taken_gpus.contains(gpu.identity))
      seat.gpus.push_back(gpu.identity);
  }
  for (const ComputePath& path : hardware.paths) {
    if (path.backend == Backend::cuda && std::ranges::count(seat.gpus, path.identity) > 0)
      seat.cuda_ordinals.push_back(path.ordinal);
  }
  return std::ssize(seat.gpus) == share.gpus ? std::optional(seat) : std::nullopt;
}

}  // namespace

void prefer_gpus(Hardware& hardware, const std::vector<std::string>& gpus) {
  std::ranges::stable_partition(hardware.paths, [&](const ComputePath& path) {
    return path.gpu && std::ranges::count(gpus, path.identity) > 0;
  });
}

std::optional<runner::Seat> choose_seat(const Hardware& hardware, const std::set<std::string>& taken_gpus,
                                        const JobSpec& job, const Lease& lease) {
  const Resources& share = lease.resources;
  // A job with shares or a plug-in is planned on ordinary workers, by the runner that has its data loaded.
  const Execution execution = execution_of(job);
  const bool is_planners = lease.plan && execution.planning == Planning::on_master;
  if (execution.backends.empty() || is_planners || !lease.rivals.empty())
    return seat_command(hardware, taken_gpus, share);

  const auto first_path = [&](std::optional<Backend> backend) {
    return std::ranges::find_if(hardware.paths, [&](const ComputePath& path) {
      const bool free = !path.gpu || !taken_gpus.contains(path.identity);
      return path.usable() && free && path.gpu == (share.gpus > 0) &&
             backend.value_or(path.backend) == path.backend && execution.computes_on(path.backend);
    });
  };
  auto path = share.cpus == 1 && !job.needs.backend ? first_path(Backend::serial) : hardware.paths.end();
  if (path == hardware.paths.end()) path = first_path(job.needs.backend);
  if (path == hardware.paths.end()) return std::nullopt;

  runner::Seat seat{.threads = share.cpus, .backend = path->backend, .ordinal = path->ordinal};
  if (path->gpu) seat.gpus.push_back(path->identity);
  return seat;
}

}  // namespace traygrid::agent
