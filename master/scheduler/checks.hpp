// Finds the machines that compute wrongly, by having idle ones run a sample of finished packs again.
//
// A check stands outside the book. So it counts in nobody's share, holds up no round, and outlives its round
// and its job, and the dispatcher sees a checking worker as idle. The check is stopped in the same answer
// that brings the worker real work.
//
// If two results differ, a third machine gives another. A machine is wrong if it differs from both others,
// they agree, and one of them has computed on the same kind of processor. Otherwise rounding could be to
// blame.
//
// checks.cpp keeps the samples and judges them, and checks_leasing.cpp says who works on which.
#pragma once

#include <utility>

#include "master/scheduler/book.hpp"
#include "master/scheduler/roster.hpp"

namespace traygrid::scheduler {

// Only a built-in app is known to give the same result twice, and to write nowhere but to the job's shares.
bool may_be_checked(const Terms& job);

class Checks {
 public:
  // No lease of a check outlasts a restart: its worker is told to stop.
  Checks(const Snapshot& snapshot, Book& book, Roster& roster);

  bool empty() const { return open_.empty(); }
  const CheckLease* lease_of(WorkerId worker) const;
  const Check& check_of(const CheckLease& lease) const { return open_.at(lease.check).check; }
  // Describes a disagreement of this worker with another that has not been settled.
  std::optional<std::string> dispute_of(WorkerId worker) const;

  // The attempt's result is about to be accepted.
  void consider(const Attempt& attempt, const Report& report);
  // Returns false if the report is of no check that this worker has.
  bool receive(const Worker& worker, const Report& report);
  // A worker that joins on a benched machine is benched too.
  void greet(Worker& worker);
  // An admin has enabled the worker, which puts a benched machine back on trial.
  void pardon(const Worker& worker);
  void drop(AttemptId check);
  void drop_all_of(JobId job);

  // Gives checks to idle workers, now and then, and gives up those that have waited too long.
  void look();
  // Is called for each worker whose attempts or state may have changed.
  void see_to(const Worker& worker);
  // Adds to an answer what the book does not know of.
  void amend(const Worker& worker, Answer& answer) const;

  // These give what has happened since they were last called.
  std::set<WorkerId> take_workers_to_tell() { return std::exchange(to_tell_, {}); }
  std::vector<CheckRecord> take_records() { return std::exchange(records_, {}); }

 private:
  struct Open {
    Check check;
    Time opened{};
    Time waiting_since{};
    int rank = 0;  // The lowest goes first.
    std::optional<WorkerId> leased_to;
    std::vector<WorkerId> failed_on;
  };

  struct CheckedJob {
    Terms terms;
    int checks = 0;
  };

  struct Tester {
    int passed = 0;
    int waiting = 0;    // So many of its packs have open checks that are not disputed.
    int unsampled = 0;  // It has finished so many packs since its last sample.
    JobId last_job;
    std::optional<Time> idle_since;
    bool has_just_checked = false;
  };

  using Queue = std::set<std::pair<int, AttemptId>>;

  bool has_other_machine(const Worker& worker) const;
  void open(Check check, const Terms& terms);
  void go_on(Open& open, bool has_new_run);
  void note_dispute(Open& open);
  void note_pass(WorkerId worker);
  void judge(Open& open);
  void bench(const CheckRun& wrong, const std::string& fault);
  void set_fault(Worker& worker, std::optional<std::string> fault);
  void close(AttemptId id, bool settles_dispute);
  void enqueue(const Open& open);
  void dequeue(const Open& open);

  bool is_free(const Worker& worker) const;
  bool has_idled_enough(const Worker& worker);
  bool is_link_in_demand() const;
  bool lease_to(const Worker& worker);
  std::optional<Resources> share_for(const Open& open, const Worker& worker) const;
  CheckLease end_lease(WorkerId worker);
  void note_failure(WorkerId worker);

  Book& book_;
  Roster& roster_;
  std::map<AttemptId, Open> open_;
  std::map<JobId, CheckedJob> jobs_;
  std::set<AttemptId> disputed_;
  Queue to_run_;
  Queue to_compare_;
  std::map<WorkerId, CheckLease> leases_;
  std::map<WorkerId, Tester> testers_;
  std::set<WorkerId> faulty_;
  Time next_look_{};
  WorkerId last_looked_at_;
  bool is_link_in_demand_ = false;

  std::set<WorkerId> to_tell_;
  std::vector<CheckRecord> records_;
};

// Gives the places of the two runs that are to be compared next, unless the check wants another run or is
// over.
std::optional<std::pair<std::size_t, std::size_t>> next_pair_of(const Check& check);

// Names the kind of processor on which this share of a machine computes.
std::string arithmetic_of(const Hardware& hardware, const Resources& share);

}  // namespace traygrid::scheduler
