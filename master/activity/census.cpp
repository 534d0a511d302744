#include "master/activity/census.hpp"

#include "master/scheduler/explain.hpp"

namespace traygrid {
namespace {

constexpr int uses_per_count = 100;

Pool count(const scheduler::Scheduler& scheduler) {
  const scheduler::Book& book = scheduler.book();
  Pool pool;
  for (const auto& [id, worker] : scheduler.roster().all()) {
    if (worker.offer.planner) continue;
    const WorkerState state = describe(scheduler, worker).state;
    ++pool.workers[name_of(state)];
    if (!worker.online || worker.stops_packs()) continue;
    Resources busy;
    for (const AttemptId each : book.attempts_of(id)) {
      const scheduler::Attempt& attempt = book.attempt(each);
      if (!attempt.is_running()) continue;
      busy.cpus += attempt.resources.cpus;
      busy.gpus += attempt.resources.gpus;
    }
    // A worker that takes no more packs offers only what its last ones still use.
    const bool takes_packs = state == WorkerState::ready || state == WorkerState::computing;
    const Resources offered = takes_packs ? resources_of(worker.offer.profile.hardware) : busy;
    pool.cpus.total += offered.cpus;
    pool.gpus.total += offered.gpus;
    pool.cpus.busy += busy.cpus;
    pool.gpus.busy += busy.gpus;
  }
  return pool;
}

}  // namespace

Pool Census::pool() {
  using Clock = std::chrono::steady_clock;
  if (const std::scoped_lock lock(mutex_); Clock::now() < good_until_) return last_;
  return coordinator_.inspect([&](const scheduler::Scheduler& scheduler) {
    const std::scoped_lock lock(mutex_);
    if (const auto start = Clock::now(); start >= good_until_) {
      last_ = count(scheduler);
      good_until_ = start + uses_per_count * (Clock::now() - start);
    }
    return last_;
  });
}

}  // namespace traygrid
