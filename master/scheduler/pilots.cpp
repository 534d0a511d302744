#include "master/scheduler/pilots.hpp"

#include <algorithm>
#include <cmath>

#include "common/text/quantities.hpp"
#include "master/scheduler/placement.hpp"
#include "master/scheduler/wall_time.hpp"

namespace traygrid::scheduler {
namespace {

using namespace std::chrono_literals;

constexpr Time time_to_prove = 1min;
constexpr int silent_terms = 3;
constexpr int most_packs_examined = 256;

int times_within(const Resources& share, const Resources& free) {
  std::uint64_t times = free.cpus / share.cpus;
  if (share.gpus > 0) times = std::min<std::uint64_t>(times, free.gpus / share.gpus);
  if (share.memory_bytes > 0) times = std::min(times, free.memory_bytes / share.memory_bytes);
  return static_cast<int>(times);
}

// Adds up how much of a pilot each waiting pack would take.
class Tally {
 public:
  Tally(const Book& book, const WorkerProfile& profile) : book_(book), pilot_{.offer = {profile}} {
    if (const auto term = profile.pilot.value().term) pilot_.leaves_at = book.now() + *term;
  }

  Demand count(double most) {
    book_.offers(false).look_through(pilot_.offer.profile.hardware.memory_bytes, [&](JobId id) {
      const Job& job = book_.job(id);
      return pilots_ < most && add(job, job.offered() - overlong_packs(job));
    });
    // Packs that wait behind a running one are recalled for a worker that has nothing to do.
    for (const auto& [id, attempts] : book_.queued()) {
      if (!book_.job(id).paused) add(book_.job(id), std::ssize(attempts));
    }
    constexpr double rounding_error = 1e-9;
    return {.pilots = static_cast<int>(std::ceil(std::min(pilots_, most) - rounding_error)),
            .obstacle = obstacle_};
  }

  // What keeps the pilot from all of the job's waiting packs.
  std::optional<std::string> obstacle_to(const Job& job) {
    add(job, job.offered() - overlong_packs(job));
    return pilots_ > 0 ? std::nullopt : obstacle_;
  }

 private:
  // False if no job of its line fits.
  bool add(const Job& job, std::int64_t packs) {
    if (const auto need = unmet_need(job.terms(), pilot_.offer)) {
      note_obstacle(job, *need);
      return false;
    }
    packs = std::min(packs, book_.packs_allowed(job));
    if (!is_short_of_time(job, nullptr)) pilots_ += static_cast<double>(packs) / slots_for(job);
    return true;
  }

  int slots_for(const Job& job) const {
    Resources free = resources_of(pilot_.offer.profile.hardware);
    int slots = 0;
    while (const auto share = place(job.terms(), pilot_.offer, free)) {
      const int times = times_within(*share, free);
      free.take({times * share->cpus, times * share->gpus, times * share->memory_bytes});
      slots += times;
    }
    return std::max(slots, 1);
  }

  int overlong_packs(const Job& job) {
    int overlong = 0;
    int examined = 0;
    for (const std::int64_t index : job.offered_again()) {
      if (job.outlasted == Time{} || ++examined > most_packs_examined) break;
      if (is_short_of_time(job, &job.open_packs().at(index))) ++overlong;
    }
    return overlong;
  }

  bool is_short_of_time(const Job& job, const Pack* pack) {
    const auto needed = lacking_time(book_, pilot_, job, pack);
    if (needed) note_obstacle(job, format_duration(*needed) + " for a pack before the wall time");
    return needed.has_value();
  }

  void note_obstacle(const Job& job, const std::string& need) {
    if (!obstacle_) obstacle_ = fmt::format("job {} needs {}", job.id(), need);
  }

  const Book& book_;
  Worker pilot_;
  double pilots_ = 0;
  std::optional<std::string> obstacle_;
};

bool is_proven(const Book& book, const Worker& worker) {
  return worker.has_delivered || std::ranges::any_of(book.attempts_of(worker.id), [&](AttemptId id) {
           return book.attempt(id).is_running() && book.time_in_state(id) >= time_to_prove;
         });
}

}  // namespace

Demand demand_for(const Scheduler& scheduler, const DemandRequest& request) {
  Demand demand = Tally(scheduler.book(), request.profile).count(request.most_pilots);
  const WorkerProfile* newest = nullptr;
  for (const WorkerId id : scheduler.roster().pilots()) {
    const Worker& worker = scheduler.roster().at(id);
    const WorkerProfile& profile = worker.offer.profile;
    if (!worker.online || profile.pilot->group != request.profile.pilot->group) continue;
    demand.present.push_back({profile.name, is_proven(scheduler.book(), worker)});
    newest = &profile;
  }
  if (newest != nullptr) demand.newest = *newest;
  return demand;
}

Explanation mention_pilots(Explanation explanation, const Book& book, const Job& job,
                           const std::vector<WorkerProfile>& kinds) {
  if (explanation.can_run) return explanation;
  for (const WorkerProfile& kind : kinds) {
    const auto obstacle = Tally(book, kind).obstacle_to(job);
    if (!obstacle) return {true, fmt::format("it waits for the cluster to start a pilot ({})", kind.name)};
    explanation.reason += fmt::format("; no pilot ({}) is started, as {}", kind.name, *obstacle);
  }
  return explanation;
}

std::vector<WorkerId> vanished_pilots(const Scheduler& scheduler) {
  const Book& book = scheduler.book();
  const Roster& roster = scheduler.roster();
  std::vector<WorkerId> vanished;
  std::ranges::copy_if(roster.pilots(), std::back_inserter(vanished), [&](WorkerId id) {
    const Worker& worker = roster.at(id);
    const bool may_bring_result =
        !book.attempts_of(id).empty() && worker.leaves_at.value_or(Time::max()) > book.now();
    return !worker.online && !may_bring_result &&
           book.now() - worker.last_call >= silent_terms * roster.settings().lease_timeout;
  });
  return vanished;
}

}  // namespace traygrid::scheduler
