#include <utility>

#include "master/scheduler/book.hpp"

namespace traygrid::scheduler {
namespace {

constexpr int hopeless_failures = 20;

bool has_failed_enough(const Job& job) {
  const PackCounts& packs = job.counts();
  if (const auto limit = job.terms().max_failures) return *limit > 0 && packs.failed >= *limit;
  return packs.done == 0 && packs.failed >= hopeless_failures;
}

std::string prerequisite_error(JobId job) {
  return fmt::format("it comes after job {}, which did not succeed", job);
}

}  // namespace

Book::Book(const Snapshot& snapshot, Time now)
    : now_(now), last_attempt_(snapshot.last_attempt), shares_(snapshot, now) {
  std::map<JobId, std::vector<Attempt>> attempts;
  for (const Attempt& attempt : snapshot.open_attempts) attempts[attempt.pack.job].push_back(attempt);
  for (const Snapshot::Job& stored : snapshot.jobs) adopt(Job(stored), attempts[stored.terms.id]);
  take_changes();  // The store has all this already.
}

void Book::add_job(Terms terms, const IndexSet& command_indices) {
  Job job(std::move(terms));
  job.terms().execution.has_rounds() ? job.begin_planning()
                                     : begin_round(job, {job.id(), 1, command_indices});
  adopt(std::move(job), {});
}

void Book::reload_job(const Snapshot::Job& stored) {
  std::vector<Attempt> attempts;
  if (const Job* old = find_job(stored.terms.id)) {
    attempts = attempts_of(*old);
    for (const Attempt& attempt : attempts) index_attempt(attempt, false);
    withdraw(stored.terms.id);
    jobs_.erase(stored.terms.id);
  }
  adopt(Job(stored), attempts);
}

void Book::add_packs(JobId id, std::int64_t count, const std::optional<Snapshot::Job>& ended) {
  Job& job = ended ? adopt(Job(*ended), {}) : jobs_.at(id);
  job.add_packs(count);
  changes_.work_appeared = true;
  touch(job);
}

void Book::note_news(JobId id) {
  const auto found = jobs_.find(id);
  if (found == jobs_.end()) return;
  found->second.has_news = true;
  found->second.waits_for_input = false;
  touch(found->second);
}

void Book::set_paused(JobId id, bool paused) {
  Job& job = jobs_.at(id);
  job.paused = paused;
  for (const Attempt& attempt : attempts_of(job)) changes_.workers.insert(attempt.worker);
  touch(job);
}

void Book::set_priority(JobId id, int priority) {
  Job& job = jobs_.at(id);
  const std::vector<Attempt> attempts = attempts_of(job);
  for (const Attempt& attempt : attempts) index_attempt(attempt, false);
  withdraw(id);
  job.set_priority(priority);
  for (const Attempt& attempt : attempts) {
    index_attempt(attempt, true);
    changes_.workers.insert(attempt.worker);
  }
  touch(job);
}

// A chain of jobs can be long, so its failure is passed along in a loop.
void Book::end_job(JobId id, JobState state, std::optional<std::string> error) {
  retire(jobs_.at(id), state, std::move(error));
  std::vector<JobId> ended{id};
  for (std::size_t i = 0; i < ended.size(); ++i) {
    while (const auto link = successors_.extract(ended[i])) {
      const auto next = jobs_.find(link.mapped());
      if (next == jobs_.end()) continue;
      if (state == JobState::done) {
        next->second.blocked_by = first_unfinished(next->second.terms().after);
        touch(next->second);
      } else {
        retire(next->second, JobState::failed, prerequisite_error(link.key()));
        ended.push_back(link.mapped());
      }
    }
  }
}

void Book::fail_for_prerequisite(JobId id, JobId prerequisite) {
  end_job(id, JobState::failed, prerequisite_error(prerequisite));
}

std::optional<JobId> Book::first_unfinished(const std::vector<JobId>& jobs) const {
  const auto found = std::ranges::find_if(jobs, [&](JobId id) { return jobs_.contains(id); });
  return found == jobs.end() ? std::nullopt : std::optional(*found);
}

Job& Book::adopt(Job job, const std::vector<Attempt>& attempts) {
  const JobId id = job.id();
  job.blocked_by = first_unfinished(job.terms().after);
  for (const JobId earlier : job.terms().after) {
    if (jobs_.contains(earlier)) successors_.emplace(earlier, id);
  }
  for (const Upstream& source : job.terms().upstream) consumers_.emplace(source.job, id);
  Job& adopted = jobs_.emplace(id, std::move(job)).first->second;
  for (const Attempt& attempt : attempts) {
    adopted.pack(attempt.pack.index).attempts.push_back(attempt.id);
    index_attempt(attempts_[attempt.id] = attempt, true);
    since_.try_emplace(attempt.id, now_);
  }
  for (const auto& [index, pack] : adopted.open_packs()) refresh_pack(adopted, adopted.pack(index));
  touch(adopted);
  return adopted;
}

std::vector<Attempt> Book::attempts_of(const Job& job) const {
  std::vector<Attempt> attempts;
  for (const auto& [index, pack] : job.open_packs()) {
    for (const AttemptId id : pack.attempts) attempts.push_back(attempt(id));
  }
  return attempts;
}

void Book::begin_round(Job& job, const RoundRecord& round) {
  job.begin_round(round);
  changes_.records.emplace_back(round);
}

void Book::open_shards(Job& job, const Report& plan) {
  job.shards.begin_round(plan.packs, plan.expected_bytes, now_);
  if (!job.shards.in_this_round()) return;
  while (const auto index = job.next_fresh()) refresh_pack(job, job.pack(*index));
}

// A command's packs stand alone, so the rest go on when one fails. An app cannot do without any of its packs.
void Book::advance(Job& job, PackState last_pack, const Report& report) {
  const bool planned = job.terms().execution.has_rounds();
  if (last_pack == PackState::failed && (planned || has_failed_enough(job)))
    return end_job(job.id(), JobState::failed);
  if (!job.is_round_over()) return touch(job);
  if (!planned) return end_job(job.id(), job.counts().failed > 0 ? JobState::failed : JobState::done);
  const bool has_no_packs = job.is_planning() && report.planned_packs == 0;
  if (has_no_packs && !report.waits) return end_job(job.id(), JobState::done);

  withdraw(job.id());
  if (report.starts_child) job.has_news = false;
  job.waits_for_input = has_no_packs && !job.has_news;
  if (job.is_planning() && !has_no_packs) {
    begin_round(job,
                {job.id(), job.round(), IndexSet::one_to(report.planned_packs), report.pack_memory_bytes});
    open_shards(job, report);
  } else {
    job.begin_planning();
  }
  touch(job);
}

void Book::retire(Job& job, JobState state, std::optional<std::string> error) {
  const JobId id = job.id();
  while (!job.open_packs().empty())
    close_pack(job, job.pack(job.open_packs().begin()->first), PackState::cancelled);
  job.end(state);
  JobRecord record = job.record();
  record.error = std::move(error);
  changes_.records.emplace_back(std::move(record));
  changes_.work_appeared = true;  // For workers that were reserved for it.
  withdraw(id);
  touched_.erase(id);
  for (const Upstream& source : job.terms().upstream) consumers_.erase({source.job, id});
  for (auto link = consumers_.lower_bound({id, {}}); link != consumers_.end() && link->first == id; ++link)
    to_review_.insert(link->second);
  jobs_.erase(id);
}

void Book::withdraw(JobId id) {
  offers_.remove(id);
  planner_offers_.remove(id);
}

void Book::touch(const Job& job) {
  const bool active = job.is_active();
  const bool planners_turn = job.is_planners_turn();
  const bool wants_workers = active && !planners_turn && job.offered() > 0;
  const bool wants_planner = active && (planners_turn ? job.offered() > 0 : !job.disputed().empty());
  if (!wants_workers) offers_.remove(job.id());
  if (!wants_planner) planner_offers_.remove(job.id());
  if (wants_workers && !offers_.contains(job.id())) {
    offers_.add(job.terms(), shares_.open(job.terms().owner, now_).turn());
    changes_.newly_offered.insert(job.id());
    changes_.work_appeared = true;
  }
  if (wants_planner) changes_.work_appeared |= planner_offers_.add(job.terms());
  touched_.insert(job.id());
  if (!job.terms().upstream.empty()) to_review_.insert(job.id());
}

}  // namespace traygrid::scheduler
