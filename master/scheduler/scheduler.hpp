// The scheduler: a state machine without I/O. An event goes in; records to store and answers to send come
// out.
//
// The caller stores an event's records before it sends the answers. If that fails, it throws this scheduler
// away and makes another from what the store holds.
#pragma once

#include "master/scheduler/book.hpp"
#include "master/scheduler/roster.hpp"

namespace traygrid::scheduler {

class Scheduler {
 public:
  // Workers that hold leases get a fresh term, for they may have computed on while the master was away.
  Scheduler(Settings settings, const Snapshot& snapshot, Time now);

  Effects on_time(Time now);
  Effects on_job_submitted(Terms terms, const IndexSet& command_indices);
  Effects on_job_cancelled(JobId id);
  Effects on_hello(WorkerId id, Offer offer, const std::vector<AttemptId>& kept);
  // Takes the place of the worker's last call. It is answered now or, if there is nothing to say, by a later
  // event.
  Effects on_call(WorkerId id, const Call& call);
  // The connection that waits for the answer has closed, so new work must not be sent down it.
  Effects on_hang_up(WorkerId id);

  const Book& book() const { return book_; }
  const Roster& roster() const { return roster_; }

 private:
  Verdict receive(const Worker& worker, const Report& report);
  void note_holdings(Worker& worker, const std::vector<AttemptId>& ids, Phase phase);
  void release(const Worker& worker, Phase phase, const std::vector<AttemptId>& except = {});
  Answer compose_answer(Worker& worker);
  void answer(Worker& worker, bool even_if_empty);
  Effects conclude();

  Time now_;
  Book book_;
  Roster roster_;
  std::set<WorkerId> to_tell_;
  Effects effects_;
};

}  // namespace traygrid::scheduler
