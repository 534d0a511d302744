#include "master/scheduler/dispatch.hpp"

#include <algorithm>

#include "master/scheduler/placement.hpp"

namespace traygrid::scheduler {
namespace {

using Seconds = std::chrono::duration<double>;

constexpr Seconds queue_horizon{1};
constexpr std::int64_t max_queue_per_slot = 64;

// How many packs may wait behind each running one. None near the job's end, where free slots should have
// them.
std::int64_t queue_depth(const Job& job, int pool_cpus) {
  const auto runtime = job.typical_runtime();
  if (!runtime) return 0;
  const double fitting = queue_horizon / std::max(*runtime, queue_horizon / max_queue_per_slot);
  return std::min(std::max<std::int64_t>(static_cast<std::int64_t>(fitting), 1),
                  job.offered() / pool_cpus / 2);
}

}  // namespace

void Dispatcher::feed(Worker& worker) {
  Resources free = free_resources(worker);
  while (free.cpus > 0 && lease_next(worker, free)) {
  }
  roster_.set_hungry(worker, worker.polling && free.cpus > 0);
  if (worker.offer.planner) return;
  queue_ahead(worker);
  recall_for(worker, free);
}

void Dispatcher::feed_the_hungry() {
  const std::set<WorkerId>& hungry = roster_.hungry();
  for (auto next = hungry.begin(); next != hungry.end();) {
    if (book_.offering(true).empty() && book_.offering(false).empty()) return;
    feed(roster_.at(*next++));
  }
}

void Dispatcher::recall_below(int priority) {
  for (const auto& [rank, attempts] : book_.queued()) {
    if (-rank.negated_priority >= priority) continue;
    for (const AttemptId id : attempts) recall(id);
  }
}

Resources Dispatcher::free_resources(const Worker& worker) const {
  Resources free = resources_of(worker.offer.profile.hardware);
  for (const AttemptId id : book_.attempts_of(worker.id)) {
    if (const Attempt& attempt = book_.attempt(id); attempt.phase == Phase::running)
      free.take(attempt.resources);
  }
  return free;
}

bool Dispatcher::lease_next(const Worker& worker, Resources& free) {
  for (const Rank rank : book_.offering(worker.offer.planner)) {
    if (const auto share = place(book_.job(rank.job).terms(), worker.offer, free)) {
      book_.lease(rank.job, worker.id, *share, Phase::running);
      free.take(*share);
      return true;
    }
  }
  return false;
}

// A queued pack gets the same share as a running one, so it is sure to fit when that one ends.
void Dispatcher::queue_ahead(const Worker& worker) {
  const std::set<Rank>& offering = book_.offering(false);
  const auto best = std::ranges::find_if(
      offering, [&](Rank rank) { return !unmet_need(book_.job(rank.job).terms(), worker.offer); });
  if (best == offering.end()) return;
  const Job& job = book_.job(best->job);

  std::vector<Resources> shares;
  std::int64_t queued = 0;
  for (const AttemptId id : book_.attempts_of(worker.id)) {
    const Attempt& attempt = book_.attempt(id);
    if (attempt.phase == Phase::queued) ++queued;
    if (attempt.phase == Phase::running && attempt.pack.job == job.terms().id)
      shares.push_back(attempt.resources);
  }
  const std::int64_t wanted = queue_depth(job, roster_.pool().cpus) * std::ssize(shares);
  for (; queued < wanted && job.offered() > 0; ++queued) {
    book_.lease(job.terms().id, worker.id, shares[queued % std::ssize(shares)], Phase::queued);
  }
}

void Dispatcher::recall_for(const Worker& idle, Resources free) {
  for (const auto& [rank, attempts] : book_.queued()) {
    if (free.cpus == 0) return;
    for (const AttemptId id : attempts) {
      const auto share = place(book_.job(rank.job).terms(), idle.offer, free);
      if (!share) break;
      if (book_.attempt(id).worker != idle.id && recall(id)) free.take(*share);
    }
  }
}

bool Dispatcher::recall(AttemptId id) {
  Worker& holder = roster_.at(book_.attempt(id).worker);
  to_tell_.insert(holder.id);
  return holder.recalled.insert(id).second;
}

}  // namespace traygrid::scheduler
