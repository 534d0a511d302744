#include "worker/agent/core/seating.hpp"

#include <algorithm>

#include "common/protocol/execution.hpp"

namespace traygrid::agent {
namespace {

std::optional<runner::Seat> seat_command(const Hardware& hardware, const std::set<std::string>& taken_gpus,
                                         const JobSpec& job, const Resources& share) {
  runner::Seat seat{.threads = share.cpus};
  for (const Card& card : hardware.gpus) {
    if (std::ssize(seat.gpus) == share.gpus) break;
    if (taken_gpus.contains(card.identity) || !is_made_by(card, job.needs.gpu_maker)) continue;
    seat.gpus.push_back(card.identity);
    seat.gpu_maker = card.maker;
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
    return seat_command(hardware, taken_gpus, job, share);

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

PathFailures::Path PathFailures::path_of(const runner::Seat& seat) {
  return {seat.backend.value(), seat.ordinal};
}

void PathFailures::note_failure(const runner::Seat& seat, const Lease& lease) {
  failed_[path_of(seat)].insert({lease.job, lease.round, lease.index});
}

void PathFailures::note_success(const runner::Seat& seat) {
  if (seat.backend) failed_.erase(path_of(seat));
}

std::optional<runner::Seat> PathFailures::choose_seat(Hardware hardware,
                                                      const std::set<std::string>& taken_gpus,
                                                      const JobSpec& job, Lease lease) const {
  constexpr std::size_t most_failures = 2;
  const auto has_failed = [&](const ComputePath& path) {
    const auto packs = failed_.find({path.backend, path.ordinal});
    return packs != failed_.end() && (packs->second.size() >= most_failures ||
                                      packs->second.contains({lease.job, lease.round, lease.index}));
  };
  const bool lacks_paths = std::erase_if(hardware.paths, has_failed) > 0;
  std::optional<runner::Seat> seat = agent::choose_seat(hardware, taken_gpus, job, lease);
  if (seat || !lacks_paths || job.needs.gpus > 0 || job.needs.backend) return seat;
  lease.resources.gpus = 0;
  return agent::choose_seat(hardware, taken_gpus, job, lease);
}

}  // namespace traygrid::agent
