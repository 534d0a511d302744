#include "cli/pilot/fleet.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "common/base/error.hpp"
#include "common/log.hpp"
#include "common/text/quantities.hpp"

namespace traygrid::cli::pilot {
namespace {

constexpr std::chrono::minutes longest_delay{10};

}  // namespace

Fleet::Fleet(Settings settings, const Slurm& slurm, const Folder& folder)
    : settings_(std::move(settings)),
      slurm_(slurm),
      folder_(folder),
      rejections_(settings_.first_delay, longest_delay),
      failures_(rejections_) {}

void Fleet::steer(const std::vector<SlurmJob>& jobs, const Demand& demand) {
  for (const SlurmJob& job : jobs) {
    if (pilots_.contains(job.id) || (job.command == folder_.script() && !job.has_ended()))
      pilots_[job.id].job = job;
  }
  is_listed_ = true;
  note_arrivals(demand);
  note_departures(jobs, demand.pilots > 0);
  const int lack = demand.pilots - count(&Member::is_on_its_way);
  cancel(std::min(-lack, count(&Member::is_queued)));
  report(demand);
  if (Clock::now() >= not_before_) submit(lack);
}

bool Fleet::has_submitted(const std::string& worker) const {
  return std::ranges::any_of(pilots_, [&](const auto& entry) {
    return entry.second.submitted_here && worker_name(entry.first) == worker;
  });
}

std::string Fleet::worker_name(SlurmJobId job) const { return fmt::format("{}-{}", settings_.name, job); }

void Fleet::note_arrivals(const Demand& demand) {
  std::map<std::string, bool> proven;
  for (const PresentPilot& present : demand.present) proven[present.name] = present.proven;
  for (auto& [id, pilot] : pilots_) {
    const auto found = proven.find(worker_name(id));
    if (found == proven.end()) continue;
    pilot.arrived = true;
    if (!found->second || std::exchange(pilot.proven, true)) continue;
    on_probation_ = false;
    failures_.reset();
  }
}

void Fleet::note_departures(const std::vector<SlurmJob>& jobs, bool work_waits) {
  std::set<SlurmJobId> live;
  for (const SlurmJob& job : jobs) {
    if (!job.has_ended()) live.insert(job.id);
  }
  bool any_failed = false;
  const auto departed = std::erase_if(pilots_, [&](const auto& entry) {
    if (live.contains(entry.first)) return false;
    any_failed |= !bid_farewell(entry.second, work_waits);
    return true;
  });
  if (departed > 0) folder_.prune_logs({live.begin(), live.end()});
  if (!any_failed) return;
  const auto delay = failures_.next();
  not_before_ = std::max(not_before_, Clock::now() + delay);
  on_probation_ = true;
  log::warn("waiting {}, and then submitting one pilot at a time until one works", format_duration(delay));
}

// False if it came to nothing. That is no fault where it merely found the work done.
bool Fleet::bid_farewell(const Member& pilot, bool work_waits) const {
  const SlurmJob& job = pilot.job;
  const std::string ending = job.has_ended() ? job.state : "no longer listed";
  if (pilot.proven || pilot.cancelled || (pilot.arrived && job.state == "COMPLETED" && !work_waits)) {
    log::info("pilot {} has ended ({})", job.id, ending);
    return true;
  }
  log::warn("pilot {} has ended ({}) without finishing a pack", job.id, ending);
  for (const std::string& line : folder_.last_words(job.id)) log::warn("  {}", line);
  return false;
}

int Fleet::count(bool (Member::*holds)() const) const {
  return static_cast<int>(
      std::ranges::count_if(pilots_, [&](const auto& entry) { return (entry.second.*holds)(); }));
}

void Fleet::submit(int wanted) {
  wanted = std::min({wanted, settings_.max_pilots - static_cast<int>(pilots_.size()),
                     settings_.max_queued - count(&Member::is_queued)});
  if (on_probation_) wanted = std::min(wanted, 1 - count(&Member::is_on_its_way));
  try {
    for (; wanted > 0; --wanted) {
      const SlurmJobId id = slurm_.submit(settings_.sbatch_arguments);
      pilots_[id] = {.job = {id, "PENDING"}, .submitted_here = true};
      rejections_.reset();
      log::info("pilot {} is submitted", id);
    }
  } catch (const Error& error) {
    if (!error.retry_can_help()) throw;
    is_listed_ = false;  // Slurm may have taken it all the same.
    const auto delay = rejections_.next();
    not_before_ = Clock::now() + delay;
    log::warn("no pilot was submitted: {}; trying again in {}", error.what(), format_duration(delay));
  }
}

// The newest go, for they have least standing in the queue.
void Fleet::cancel(int surplus) {
  if (surplus <= 0) return surplus_since_.reset();
  if (!surplus_since_) surplus_since_ = Clock::now();
  if (Clock::now() - *surplus_since_ < settings_.surplus_time) return;
  std::vector<SlurmJobId> ids;
  for (auto next = pilots_.rbegin(); std::ssize(ids) < surplus; ++next) {
    if (next->second.is_queued()) ids.push_back(next->first);
  }
  slurm_.cancel_queued(ids);
  for (const SlurmJobId id : ids) pilots_.at(id).cancelled = true;
  surplus_since_.reset();
  log::info("cancelled {}, for which there is no work", counted(surplus, "queued pilot"));
}

void Fleet::report(const Demand& demand) {
  std::set<std::string> reasons;
  int running = 0;
  for (const auto& [id, pilot] : pilots_) {
    if (pilot.is_queued() && pilot.job.reason != "None") reasons.insert(pilot.job.reason);
    if (pilot.job.state == "RUNNING") ++running;
  }
  std::string text = fmt::format("pilots: {} running, {} queued", running, count(&Member::is_queued));
  if (!reasons.empty()) text += fmt::format(" ({})", fmt::join(reasons, ", "));
  text += demand.pilots > 0 ? "; work waits for more" : "; no work waits for more";
  if (demand.obstacle) text += fmt::format("; {}, which they lack", *demand.obstacle);
  if (std::exchange(last_report_, text) != text) log::info("{}", text);
}

}  // namespace traygrid::cli::pilot
