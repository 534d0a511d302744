// The scheduler: a state machine without I/O. An event goes in; records to store and answers to send come
// out.
//
// The caller stores an event's records before it sends the answers. If that fails, it throws this scheduler
// away and makes another from what the store holds.
#pragma once

#include "master/scheduler/checks.hpp"
#include "master/scheduler/dispatch.hpp"
#include "master/scheduler/orders.hpp"

namespace traygrid::scheduler {

class Scheduler {
 public:
  // Workers that hold leases get a fresh term, for they may have computed on while the master was away.
  Scheduler(Settings settings, const Snapshot& snapshot, Time now);
  Scheduler(const Scheduler&) = delete;

  Effects on_time(Time now);
  // `failed_prerequisite` is a job that it comes after, and that has ended without success.
  Effects on_job_submitted(Terms terms, const IndexSet& command_indices,
                           std::optional<JobId> failed_prerequisite = {});
  // The store has opened the job's failed packs again.
  Effects on_job_retried(const Snapshot::Job& stored, std::optional<JobId> failed_prerequisite = {});
  Effects on_packs_added(JobId job, std::int64_t count, const std::optional<Snapshot::Job>& ended);
  // The store has something new for the job's next plan step, such as a piece of its feed.
  Effects on_news(JobId job);
  // The store has lost something without which the job cannot go on.
  Effects on_job_doomed(JobId job, std::string error);
  // A lease was never sent, for its pack lacks an input. The report says what becomes of the pack.
  Effects on_lease_withheld(const Report& report);
  // The store can no longer supply what the check needs.
  Effects on_check_lost(AttemptId check);
  // Throws not_found, having changed nothing, for a worker that is not on the roster.
  Effects on_order(const Order& order);

  Effects on_hello(WorkerId id, Offer offer, const std::vector<AttemptId>& kept);
  // Takes the place of the worker's last call. It is answered now or, if there is nothing to say, by a later
  // event.
  Effects on_call(WorkerId id, const Call& call);
  // The connection that waits for the answer has closed, so new work must not be sent down it.
  Effects on_hang_up(WorkerId id);

  const Book& book() const { return book_; }
  const Roster& roster() const { return roster_; }
  const Checks& checks() const { return checks_; }

 private:
  void obey(const Pause& order);
  void obey(const Resume& order);
  void obey(const Cancel& order);
  void obey(const SetPriority& order);
  void obey(const SetMode& order);
  void obey(const Reserve& order);
  void obey(const RemoveWorker& order);
  void obey(const SetAllotment& order);
  Worker& machine(WorkerId id);
  void record(const Worker& worker, bool removed = false);

  Verdict receive(Worker& worker, const Report& report);
  bool may_retry(const Attempt& attempt, const Report& report) const;
  void assign_blame(Worker& worker, const Report& report, const PackRecord& pack);
  void judge_voters(const PackRecord& pack, const std::vector<int>& majority);
  void note_holdings(Worker& worker, const std::vector<AttemptId>& ids, Phase phase);
  void release(const Worker& worker, Phase phase, const std::vector<AttemptId>& except = {});
  Answer compose_answer(Worker& worker);
  void answer(Worker& worker, bool even_if_empty);
  Effects conclude();

  Book book_;
  Roster roster_;
  Checks checks_;
  Dispatcher dispatcher_{book_, roster_};
  std::set<WorkerId> to_tell_;
  Time next_look_{};
  Time next_review_{};
  Effects effects_;
};

}  // namespace traygrid::scheduler
