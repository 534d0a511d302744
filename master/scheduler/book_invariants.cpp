// What holds in the book between any two events. Each count and index is worked out again from the packs and
// the attempts, and held against the one that was kept up step by step.
#include <algorithm>
#include <stdexcept>

#include "master/scheduler/book.hpp"

namespace traygrid::scheduler {
namespace {

void require(bool holds, const char* invariant) {
  if (!holds) throw std::logic_error(invariant);
}

bool is_underway(const Attempt& attempt) {
  return attempt.phase == Phase::running && attempt.directive != Directive::evict &&
         !attempt.pack.is_plan() && !attempt.compares;
}

}  // namespace

std::optional<std::string> Book::broken_invariant() const {
  try {
    for (const auto& [id, job] : jobs_) check_job(job);
    check_indexes();
    return std::nullopt;
  } catch (const std::logic_error& broken) {
    return broken.what();
  }
}

void Book::check_pack(const Job& job, const Pack& pack) const {
  const PackRecord& record = pack.record;
  require(record.id.job == job.id() && record.id.round == job.round(), "an open pack is of its job's round");
  require(record.id.is_plan() == job.is_planning(), "a job has a plan step or packs, never both");

  bool running = false;
  bool comparing = false;
  for (const AttemptId id : pack.attempts) {
    require(attempts_.contains(id) && attempt(id).pack == record.id, "a pack lists only its own attempts");
    running |= attempt(id).is_running() || attempt(id).phase == Phase::uploading;
    comparing |= attempt(id).compares && is_live(attempt(id).phase);
  }
  require(record.state == (running ? PackState::running : PackState::waiting),
          "an open pack runs exactly while an attempt does");
  require(job.offered_again().contains(record.id.index) ==
              (spare_copies(pack) < 0 && !job.awaits_input(record.id.index)),
          "a pack is offered exactly while it lacks an attempt and has its inputs");
  require(
      job.disputed().contains(record.id.index) == (std::ssize(record.votes) == job.replicas() && !comparing),
      "a pack wants a comparison exactly while it has all votes and none is under way");
  require(std::ssize(record.votes) <= job.replicas(), "a pack has no more votes than replicas");
  for (const Vote& vote : record.votes)
    require(std::ranges::count(record.votes, vote.worker, &Vote::worker) == 1, "no worker votes twice");
}

void Book::check_job(const Job& job) const {
  require(!job.is_round_over(), "a job whose round is over has moved on");
  std::int64_t running = 0;
  std::int64_t live_attempts = 0;
  for (const auto& [index, pack] : job.open_packs()) {
    check_pack(job, pack);
    if (pack.record.state == PackState::running) ++running;
    live_attempts += std::ranges::count_if(pack.attempts, [&](AttemptId id) {
      return is_live(attempt(id).phase) && !attempt(id).compares && !job.is_planning();
    });
  }
  require(live_attempts == job.live_attempts, "a job's live attempts are counted");

  const PackCounts& packs = job.counts();
  const std::int64_t fresh = job.unopened();
  require((fresh > 0) == job.cursor().has_value(), "the cursor ends with the fresh packs");
  require(packs.total == packs.waiting + packs.running + packs.done + packs.failed + packs.cancelled,
          "each pack is counted in one state");
  require(packs.running == (job.is_planning() ? 0 : running), "the running packs are counted");
  require(packs.waiting == (job.is_planning() ? 0 : fresh + std::ssize(job.open_packs()) - running),
          "the waiting packs are counted");

  require(!job.waits_for_input || (job.is_planning() && job.open_packs().empty() && !job.has_news),
          "a job waits for input only between plan steps, and only without news");
  const bool wants_anyone = job.is_active() && (job.offered() > 0 || !job.disputed().empty());
  require((offers_.contains(job.id()) || planner_offers_.contains(job.id())) == wants_anyone,
          "a job is on offer exactly while it wants someone");
  require(!job.blocked_by || jobs_.contains(*job.blocked_by), "a job waits only for one that goes on");
}

void Book::check_indexes() const {
  std::map<WorkerId, std::set<AttemptId>> by_worker;
  std::map<JobId, std::set<AttemptId>> queued;
  Underway underway;
  std::set<AttemptId> uploading;
  std::map<JobId, int> cpus_of_job;
  std::map<std::string, int> load_of_owner;
  for (const auto& [id, attempt] : attempts_) {
    require(is_open(attempt.phase) && id <= last_attempt_ && since_.contains(id),
            "only open attempts are kept");
    const Job* job = find_job(attempt.pack.job);
    require(job != nullptr && job->open_packs().contains(attempt.pack.index) &&
                std::ranges::count(pack_of(attempt).attempts, id) == 1,
            "an attempt is listed by an open pack");
    by_worker[attempt.worker].insert(id);
    if (attempt.phase == Phase::queued) queued[job->id()].insert(id);
    if (is_underway(attempt)) underway.emplace(job->terms().priority, id);
    const bool is_of_round =
        job->terms().execution.has_rounds() && !attempt.pack.is_plan() && !attempt.compares;
    if (is_of_round && attempt.phase == Phase::uploading) uploading.insert(id);
    if (is_underway(attempt) && attempt.is_running()) {
      cpus_of_job[job->id()] += attempt.resources.cpus;
      load_of_owner[job->terms().owner] += load_of(attempt.resources);
    }
  }
  require(by_worker == by_worker_ && queued == queued_ && underway == underway_ && uploading == uploading_ &&
              since_.size() == attempts_.size(),
          "the indexes of attempts are whole");
  for (const auto& [id, job] : jobs_) require(job.usage.cpus == cpus_of_job[id], "a job's cores are counted");
  for (const auto& [owner, account] : shares_.accounts())
    require(load_of(account.held) == load_of_owner[owner], "a user's cores and GPUs are counted");
}

}  // namespace traygrid::scheduler
