// Who gets which pack.
//
// A worker's free slots are filled from the best-ranked job that fits. A worker that is busy with a job may
// also queue about a second's worth of that job's packs, so that it never waits for the master between two.
// Queued packs are recalled as soon as a job of higher priority or an idle worker has a better claim.
#pragma once

#include "master/scheduler/book.hpp"
#include "master/scheduler/roster.hpp"

namespace traygrid::scheduler {

class Dispatcher {
 public:
  // Workers that must be told of a recall are added to `to_tell`.
  Dispatcher(Book& book, Roster& roster, std::set<WorkerId>& to_tell)
      : book_(book), roster_(roster), to_tell_(to_tell) {}

  void feed(Worker& worker);
  void feed_the_hungry();
  void recall_below(int priority);

 private:
  Resources free_resources(const Worker& worker) const;
  bool lease_next(const Worker& worker, Resources& free);
  void queue_ahead(const Worker& worker);
  void recall_for(const Worker& idle, Resources free);
  bool recall(AttemptId id);

  Book& book_;
  Roster& roster_;
  std::set<WorkerId>& to_tell_;
};

}  // namespace traygrid::scheduler
