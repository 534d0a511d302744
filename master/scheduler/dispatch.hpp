// Who gets which pack.
//
// A worker's slots go to the packs whose turn it is, and jobs of higher priority take them from lower ones,
// as users below their shares do from those above. A busy worker may queue about a second's worth of packs,
// so that it never waits for the master between two; they are recalled when someone has a better claim. A
// worker with nothing to do runs second copies of stragglers.
#pragma once

#include "master/scheduler/room.hpp"
#include "master/scheduler/selection.hpp"

namespace traygrid::scheduler {

class Dispatcher {
 public:
  Dispatcher(Book& book, Roster& roster) : book_(book), roster_(roster), selection_(book, roster) {}

  // Takes off the worker what a pause, its owner or its own mode no longer allows there.
  void clear(const Worker& worker);
  // For a worker that waits for an answer.
  void feed(Worker& worker);
  void feed_the_hungry();
  // Gives a few hungry workers, each in its turn, while there are packs that they might come to help with.
  std::set<WorkerId> next_idlers();
  // For a job that has begun to want workers, and has had what is free.
  void make_way_for(JobId id);
  // Reviews the users' shares, and takes slots from those above theirs. Call it about once a second.
  void keep_shares();

 private:
  std::vector<Pick> fill(Worker& worker, std::size_t enough_picks);
  bool has_better_claim(const Pick& pick, const Attempt& frozen) const;
  bool has_frozen_pack_first(const Worker& worker, const Job& job) const;
  bool thaw_next(const Worker& worker, const std::vector<Pick>& picks);
  bool lease_next(Worker& worker, const std::vector<Pick>& picks);
  std::optional<std::int64_t> pack_for(const Worker& worker, const Job& job, const Resources& share) const;
  bool must_wait_for(const Worker& worker, const Job& job) const;
  void lease(Worker& worker, const Pick& pick, const Room& room);
  void vacate(const Worker& worker, const Room& room);
  void queue_ahead(const Worker& worker, const std::vector<Pick>& picks);
  bool deserves_queue(const Job& job, const Resources& share, const Job& first) const;
  bool recall_for(const Worker& idle, Resources free);
  void relieve_stragglers(Worker& idle);
  void relieve(Worker& idle, const Attempt& attempt);

  void take_slots_back(const Job& job);
  void keep_caps();
  bool claim_to_thaw(std::vector<AttemptId>& frozen);
  bool claim_to_lease(const std::string& user);
  bool claim_for(const Job& job);

  Book& book_;
  Roster& roster_;
  Selection selection_;
  Book::Underway::value_type straggler_cursor_;
  WorkerId last_idler_;
  WorkerId last_examined_;
  std::string last_claimant_;
  std::map<std::string, Time> resting_claimants_;
};

}  // namespace traygrid::scheduler
