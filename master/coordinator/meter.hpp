// Measures how long attempts compute, and how much of that is lost, for master/store/accounting.hpp.
//
// An attempt that runs for long is counted as it goes, by the master's clock. Its result then tells its whole
// running time, and what has not been counted yet is added: all of a short pack's, and the time for which the
// master was away. The scheduler closes an attempt only once, so a result that is sent again adds nothing.
//
// Sums are gathered in memory, and written in one transaction with what has been counted of each attempt. So
// a crash can lose the last second's short packs, but never counts anything twice.
#pragma once

#include <span>

#include "master/scheduler/scheduler.hpp"
#include "master/store/accounting.hpp"

namespace traygrid {

class Meter {
 public:
  struct Clocks {
    scheduler::Time steady{};
    store::WallTime wall{};
  };

  // It lives no longer than the scheduler, and all calls are made within a transaction. `now` is kept current
  // by the caller.
  Meter(store::Database& database, const scheduler::Scheduler& scheduler, const Clocks& now);

  // `results` are those that the event's call reported.
  void note(const std::vector<scheduler::Record>& records, std::span<const Result> results);
  void note_checkpoint(AttemptId attempt, std::chrono::milliseconds runtime);

  // For the end of each transaction. It seldom writes anything.
  void store_if_due();
  // Brings the store up to date, to within a second for each running attempt.
  void store_all();

 private:
  using Duration = std::chrono::milliseconds;

  struct Run : store::MeteredAttempt {
    std::string user;
    WorkerId worker;
    Resources resources;
    bool is_frozen = false;
    bool is_lapsed = false;
    std::optional<scheduler::Time> running_since;  // `seen` lacks the time from then on.
    Duration seen{};                               // Its running time as the master has seen it.
    std::optional<store::WallTime> unseen_until;   // When the master last got it back into sight.
    store::MeteredAttempt stored;
  };

  Run* run_of(const scheduler::Attempt& attempt);
  void follow(Run& run, const scheduler::Attempt& attempt);
  void catch_up(Run& run);
  void count_seen(Run& run, Duration until);
  void close(AttemptId attempt, Run& run, const Result* result, bool is_lost);
  void add_span(const Run& run, Duration length, store::WallTime end, bool as_loss);
  void add(const std::string& user, WorkerId worker, store::Period period, const store::ComputeTime& time);
  void store_sums();

  store::Database& database_;
  const scheduler::Scheduler& scheduler_;
  const Clocks& now_;

  std::map<AttemptId, Run> runs_;
  std::map<store::Period, std::map<std::string, store::ComputeTime>> of_users_;
  std::map<store::Period, std::map<WorkerId, store::ComputeTime>> of_workers_;
  scheduler::Time next_sums_;
  scheduler::Time next_count_;
  scheduler::Time next_merge_;
};

}  // namespace traygrid
