#include "master/activity/census.hpp"

#include "master/scheduler/explain.hpp"

namespace traygrid {
namespace {

constexpr int uses_per_count = 100;

Pool count(const scheduler::Scheduler& scheduler) {
  const scheduler::Book& book = scheduler.book();
  Pool pool{.cpus = {scheduler.roster().pool().cpus}, .gpus = {scheduler.roster().pool().gpus}};
  for (const auto& [id, worker] : scheduler.roster().all()) {
    if (worker.offer.planner) continue;
    ++pool.workers[name_of(describe(scheduler, worker).state)];
    if (!worker.online) continue;
    for (const AttemptId each : book.attempts_of(id)) {
      const scheduler::Attempt& attempt = book.attempt(each);
      if (!attempt.is_running()) continue;
      pool.cpus.busy += attempt.resources.cpus;
      pool.gpus.busy += attempt.resources.gpus;
    }
  }
  return pool;
}

}  // namespace

Pool Census::pool() {
  using Clock = std::chrono::steady_clock;
  if (const std::scoped_lock lock(mutex_); Clock::now() < good_until_) return last_;
  Pool pool;
  coordinator_.inspect([&](const scheduler::Scheduler& scheduler) {
    const std::scoped_lock lock(mutex_);
    if (const auto start = Clock::now(); start >= good_until_) {
      last_ = count(scheduler);
      good_until_ = start + uses_per_count * (Clock::now() - start);
    }
    pool = last_;
  });
  return pool;
}

}  // namespace traygrid
