#include "master/scheduler/scheduler.hpp"

#include <algorithm>
#include <utility>

#include "master/scheduler/dispatch.hpp"

namespace traygrid::scheduler {

Scheduler::Scheduler(Settings settings, const Snapshot& snapshot, Time now)
    : now_(now), book_(snapshot), roster_(settings) {
  for (const auto& [id, offer] : snapshot.workers) roster_.enrol(id, offer);
  for (const Attempt& attempt : snapshot.open_attempts) {
    if (is_live(attempt.phase)) roster_.hear(roster_.at(attempt.worker), now);
  }
}

Effects Scheduler::on_time(Time now) {
  now_ = now;
  while (Worker* worker = roster_.overdue(now)) {
    if (worker->polling) {
      answer(*worker, true);
    } else {
      roster_.set_offline(*worker);
      release(*worker, Phase::lapsed);
    }
  }
  return conclude();
}

Effects Scheduler::on_job_submitted(Terms terms, const IndexSet& command_indices) {
  book_.add_job(std::move(terms), command_indices);
  return conclude();
}

Effects Scheduler::on_job_cancelled(JobId id) {
  if (book_.find_job(id) != nullptr) book_.cancel_job(id);
  return conclude();
}

Effects Scheduler::on_hello(WorkerId id, Offer offer, const std::vector<AttemptId>& kept) {
  Worker& worker = roster_.enrol(id, std::move(offer));
  roster_.hear(worker, now_);
  release(worker, Phase::lost, kept);
  return conclude();
}

Effects Scheduler::on_call(WorkerId id, const Call& call) {
  Worker& worker = roster_.at(id);
  roster_.hear(worker, now_);
  for (const Report& report : call.reports)
    worker.receipts.push_back({report.attempt, receive(worker, report)});

  worker.held.clear();
  note_holdings(worker, call.holdings.queued, Phase::queued);
  note_holdings(worker, call.holdings.running, Phase::running);
  note_holdings(worker, call.holdings.uploading, Phase::uploading);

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

Verdict Scheduler::receive(const Worker& worker, const Report& report) {
  const Attempt* attempt = book_.find_attempt(report.attempt);
  if (attempt == nullptr) return Verdict::closed;
  if (attempt->worker != worker.id) return Verdict::not_yours;
  book_.settle(report);
  return Verdict::accepted;
}

// A worker that wakes with a lapsed attempt under way may go on: the first result counts, whoever brings it.
void Scheduler::note_holdings(Worker& worker, const std::vector<AttemptId>& ids, Phase phase) {
  for (const AttemptId id : ids) {
    worker.held.insert(id);
    const Attempt* attempt = book_.find_attempt(id);
    if (attempt == nullptr || attempt->worker != worker.id) continue;
    if (attempt->phase == Phase::lapsed) {
      book_.move(id, phase == Phase::queued ? Phase::lost : phase);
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
  }
  std::erase_if(worker.recalled,
                [&](AttemptId id) { return !open.contains(id) || book_.attempt(id).phase != Phase::queued; });
  answer.recall.assign(worker.recalled.begin(), worker.recalled.end());
  return answer;
}

void Scheduler::answer(Worker& worker, bool even_if_empty) {
  Answer answer = compose_answer(worker);
  const bool empty =
      answer.receipts.empty() && answer.leases.empty() && answer.stop.empty() && answer.recall.empty();
  if (empty && !even_if_empty) return;
  roster_.end_poll(worker);
  effects_.answers.push_back(std::move(answer));
}

// Hands out whatever the event has made possible, and answers the workers that now have news.
Effects Scheduler::conclude() {
  Dispatcher dispatcher(book_, roster_, to_tell_);
  const auto gather = [&] {
    Book::Changes changes = book_.take_changes();
    std::ranges::move(changes.records, std::back_inserter(effects_.records));
    to_tell_.merge(changes.workers);
    return changes.work_appeared;
  };

  const bool work_appeared = gather();
  if (work_appeared) dispatcher.feed_the_hungry();
  for (const WorkerId id : std::set(to_tell_)) {
    if (Worker& worker = roster_.at(id); worker.polling) dispatcher.feed(worker);
  }
  if (const auto& offering = book_.offering(false); work_appeared && !offering.empty()) {
    dispatcher.recall_below(-offering.begin()->negated_priority);
  }
  gather();

  for (const WorkerId id : std::exchange(to_tell_, {})) {
    if (Worker& worker = roster_.at(id); worker.polling) answer(worker, false);
  }
  return std::exchange(effects_, {});
}

}  // namespace traygrid::scheduler
