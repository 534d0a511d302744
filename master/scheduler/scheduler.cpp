#include "master/scheduler/scheduler.hpp"

#include <algorithm>
#include <climits>
#include <utility>

#include "master/scheduler/pace.hpp"

namespace traygrid::scheduler {
namespace {

// Time alone makes a pack late, and so idle workers look this often for one to help with.
constexpr Time time_between_looks{90};
constexpr Time time_between_reviews{1000};

}  // namespace

Scheduler::Scheduler(Settings settings, const Snapshot& snapshot, Time now)
    : book_(snapshot, now), roster_(settings), checks_(snapshot, book_, roster_) {
  for (const auto& [offer, record] : snapshot.workers) {
    Worker& worker = roster_.enrol(record.id, offer);
    worker.mode = record.mode;
    worker.reserved_for = record.reserved_for;
    worker.last_call = now;
  }
  for (const TrustRecord& trust : snapshot.trust) roster_.at(trust.worker).standing.set_fault(trust.fault);
  for (const Attempt& attempt : snapshot.open_attempts) {
    if (is_live(attempt.phase)) roster_.hear(roster_.at(attempt.worker), now);
  }
}

Effects Scheduler::on_time(Time now) {
  book_.set_time(now);
  while (Worker* worker = roster_.overdue(now)) {
    if (worker->polling) {
      answer(*worker, true);
    } else {
      roster_.set_offline(*worker);
      release(*worker, Phase::lapsed);
    }
  }
  if (now >= next_review_) {
    next_review_ = now + time_between_reviews;
    dispatcher_.keep_shares();
  }
  checks_.look();
  if (now >= next_look_) {
    next_look_ = now + time_between_looks;
    to_tell_.merge(dispatcher_.next_idlers());
  }
  return conclude();
}

Effects Scheduler::on_job_submitted(Terms terms, const IndexSet& command_indices,
                                    std::optional<JobId> failed_prerequisite) {
  const JobId id = terms.id;
  if (terms.execution.has_rounds()) roster_.review_links(book_.now());
  book_.add_job(std::move(terms), command_indices);
  if (failed_prerequisite) book_.fail_for_prerequisite(id, *failed_prerequisite);
  return conclude();
}

Effects Scheduler::on_job_retried(const Snapshot::Job& stored, std::optional<JobId> failed_prerequisite) {
  book_.reload_job(stored);
  if (failed_prerequisite) book_.fail_for_prerequisite(stored.terms.id, *failed_prerequisite);
  return conclude();
}

Effects Scheduler::on_packs_added(JobId job, std::int64_t count, const std::optional<Snapshot::Job>& ended) {
  book_.add_packs(job, count, ended);
  return conclude();
}

Effects Scheduler::on_news(JobId job) {
  book_.note_news(job);
  return conclude();
}

Effects Scheduler::on_job_doomed(JobId job, std::string error) {
  if (book_.find_job(job) != nullptr) book_.end_job(job, JobState::failed, std::move(error));
  return conclude();
}

Effects Scheduler::on_lease_withheld(const Report& report) {
  if (book_.find_attempt(report.attempt) != nullptr) book_.settle(report, {}, false);
  return conclude();
}

Effects Scheduler::on_check_lost(AttemptId check) {
  checks_.drop(check);
  return conclude();
}

Effects Scheduler::on_hello(WorkerId id, Offer offer, const std::vector<AttemptId>& kept) {
  Worker& worker = roster_.enrol(id, std::move(offer));
  roster_.hear(worker, book_.now());
  release(worker, Phase::lost, kept);
  checks_.greet(worker);
  return conclude();
}

Effects Scheduler::on_call(WorkerId id, const Call& call) {
  Worker& worker = roster_.at(id);
  if (call.profile) roster_.enrol(id, {*call.profile, worker.offer.planner});
  roster_.hear(worker, book_.now());
  worker.withheld = call.withheld;
  worker.link.note(call.traffic, book_.now());
  for (Speed& speed : worker.speeds)
    speed.handicap = book_.now() < speed.handicapped_until ? speed.handicap : 1;
  worker.leaves_at = call.time_left ? std::optional(book_.now() + *call.time_left) : std::nullopt;
  for (const Report& report : call.reports)
    worker.receipts.push_back({report.attempt, receive(worker, report)});

  worker.held.clear();
  note_holdings(worker, call.holdings.queued, Phase::queued);
  note_holdings(worker, call.holdings.running, Phase::running);
  note_holdings(worker, call.holdings.frozen, Phase::running);
  note_holdings(worker, call.holdings.uploading, Phase::uploading);
  worker.frozen = {call.holdings.frozen.begin(), call.holdings.frozen.end()};

  if (call.leaving) {
    release(worker, Phase::returned, call.holdings.uploading);
    release(worker, Phase::lapsed);
    answer(worker, true);
    roster_.set_offline(worker);
  } else {
    roster_.begin_poll(worker);
    to_tell_.insert(id);
  }
  return conclude();
}

Effects Scheduler::on_hang_up(WorkerId id) {
  if (Worker& worker = roster_.at(id); worker.polling) answer(worker, true);
  return conclude();
}

Verdict Scheduler::receive(Worker& worker, const Report& report) {
  if (checks_.receive(worker, report)) return Verdict::closed;
  const Attempt* attempt = book_.find_attempt(report.attempt);
  if (attempt == nullptr) return Verdict::closed;
  if (attempt->worker != worker.id) return Verdict::not_yours;
  if (report.outcome == Outcome::done && !worker.offer.planner && !attempt->pack.is_plan()) {
    learn_pace(book_, roster_, *attempt, report);
    checks_.consider(*attempt, report);
  }
  if (report.outcome != Outcome::returned) {
    worker.has_delivered = true;
  } else if (worker.leaves_at && report.begun && attempt->is_running()) {
    book_.note_outlasting(*attempt);
  }
  const PackRecord pack = book_.settle(report, worker.offer.profile.machine, may_retry(*attempt, report));
  if (const Job* job = book_.find_job(pack.id.job); job != nullptr && job->is_planning())
    learn_from_round(book_, roster_, job->id());
  if (!worker.offer.planner) assign_blame(worker, report, pack);
  if (pack.state == PackState::done) judge_voters(pack, report.majority);
  return Verdict::accepted;
}

// A failed pack goes to a machine that it has not failed on, and is given up when there is none. Only where
// it has never had a second machine does it try the same one again.
bool Scheduler::may_retry(const Attempt& attempt, const Report& report) const {
  const Job& job = book_.job_of(attempt);
  const PackRecord& pack = book_.pack_of(attempt).record;
  if (report.outcome != Outcome::failed || pack.failures >= job.terms().retries) return false;
  const bool only_here = std::ranges::count(pack.failed_on, attempt.worker) == std::ssize(pack.failed_on);
  return only_here || attempt.compares ||
         Selection(book_, roster_).has_untried_worker(job, pack, attempt.worker);
}

void Scheduler::assign_blame(Worker& worker, const Report& report, const PackRecord& pack) {
  if (report.outcome == Outcome::done) worker.standing.note_success(pack.id.job);
  if (report.found_no_room()) {
    worker.standing.forget_rests([&](JobId job) { return book_.find_job(job) == nullptr; });
    worker.standing.note_lack_of_room(pack.id.job, book_.now());
  }
  if (report.outcome == Outcome::failed) worker.standing.note_failure(pack.id, report.error, book_.now());
  const bool fails_everywhere = pack.state == PackState::failed && pack.failed_on.size() > 1;
  for (const WorkerId id : pack.failed_on) {
    if (!roster_.all().contains(id)) continue;
    if (report.outcome == Outcome::done) roster_.at(id).standing.note_success_elsewhere(pack.id, book_.now());
    if (fails_everywhere) roster_.at(id).standing.note_failure_elsewhere(pack.id);
    to_tell_.insert(id);
  }
}

void Scheduler::judge_voters(const PackRecord& pack, const std::vector<int>& majority) {
  const bool unanimous = std::ranges::all_of(
      pack.votes, [&](const Vote& vote) { return vote.digest == pack.votes.front().digest; });
  for (int place = 0; place < std::ssize(pack.votes); ++place) {
    const WorkerId id = pack.votes[place].worker;
    if (!roster_.all().contains(id)) continue;
    roster_.at(id).standing.note_vote(pack.id, unanimous || std::ranges::count(majority, place) > 0,
                                      book_.now());
    to_tell_.insert(id);
  }
}

// A worker that wakes with a lapsed attempt under way may go on: the first result counts, whoever brings it.
void Scheduler::note_holdings(Worker& worker, const std::vector<AttemptId>& ids, Phase phase) {
  for (const AttemptId id : ids) {
    worker.held.insert(id);
    const Attempt* attempt = book_.find_attempt(id);
    if (attempt == nullptr || attempt->worker != worker.id) continue;
    if (attempt->phase == Phase::lapsed) {
      const Job& job = book_.job_of(*attempt);
      const bool exceeds_limit =
          phase == Phase::running && job.live_attempts >= job.terms().max_running.value_or(INT_MAX);
      book_.move(id, phase == Phase::queued || exceeds_limit ? Phase::lost : phase);
    } else if (attempt->phase < phase) {
      book_.move(id, phase);
    }
  }
}

void Scheduler::release(const Worker& worker, Phase phase, const std::vector<AttemptId>& except) {
  for (const AttemptId id : std::set(book_.attempts_of(worker.id))) {
    if (book_.attempt(id).phase != phase && std::ranges::count(except, id) == 0) book_.move(id, phase);
  }
}

// The difference between what the worker holds and what it should. A lease whose answer was lost is sent
// again.
Answer Scheduler::compose_answer(Worker& worker) {
  Answer answer{.worker = worker.id, .receipts = std::exchange(worker.receipts, {})};
  const std::set<AttemptId>& open = book_.attempts_of(worker.id);
  std::ranges::set_difference(worker.held, open, std::back_inserter(answer.stop));
  for (const AttemptId id : open) {
    const Attempt& attempt = book_.attempt(id);
    if (is_live(attempt.phase) && !worker.held.contains(id)) answer.leases.push_back(attempt);
    if (attempt.directive == Directive::recall) answer.recall.push_back(id);
    if (attempt.directive == Directive::evict) answer.evict.push_back(id);
    if (attempt.is_frozen() && !worker.frozen.contains(id)) answer.freeze.push_back(id);
    if (attempt.is_running() && worker.frozen.contains(id)) answer.thaw.push_back(id);
  }
  checks_.amend(worker, answer);
  return answer;
}

void Scheduler::answer(Worker& worker, bool even_if_empty) {
  Answer answer = compose_answer(worker);
  if (answer.empty() && !even_if_empty) return;
  roster_.end_poll(worker);
  effects_.answers.push_back(std::move(answer));
}

// Hands out whatever the event has made possible, which may make more possible, and answers those who have
// news.
Effects Scheduler::conclude() {
  std::set<WorkerId> seen_to;
  for (bool settled = false; !settled;) {
    book_.review_chains();
    Book::Changes changes = book_.take_changes();
    std::ranges::move(changes.records, std::back_inserter(effects_.records));
    to_tell_.merge(changes.workers);
    to_tell_.merge(checks_.take_workers_to_tell());
    std::erase_if(to_tell_, [&](WorkerId id) { return !roster_.all().contains(id); });

    const std::size_t told_before = seen_to.size();
    if (changes.work_appeared) dispatcher_.feed_the_hungry();
    for (const WorkerId id : to_tell_) {
      if (!seen_to.insert(id).second) continue;
      Worker& worker = roster_.at(id);
      dispatcher_.clear(worker);
      if (worker.polling) dispatcher_.feed(worker);
    }
    for (const JobId id : changes.newly_offered) dispatcher_.make_way_for(id);
    settled = changes.records.empty() && !changes.work_appeared && seen_to.size() == told_before;
  }
  for (const WorkerId id : std::exchange(to_tell_, {})) {
    Worker& worker = roster_.at(id);
    checks_.see_to(worker);
    if (worker.polling) answer(worker, false);
  }
  effects_.check_records = checks_.take_records();
  return std::exchange(effects_, {});
}

}  // namespace traygrid::scheduler
