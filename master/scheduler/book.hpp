// The book of unfinished jobs and open attempts. Every change to them goes through here, so that counts and
// indexes stay true and the store gets a record of it. What to change, and when, is decided elsewhere.
#pragma once

#include <map>
#include <set>

#include "master/scheduler/job.hpp"

namespace traygrid::scheduler {

// Orders jobs: higher priority first, then older.
struct Rank {
  int negated_priority = 0;
  JobId job;

  auto operator<=>(const Rank&) const = default;
};

class Book {
 public:
  // What has happened since the last `take_changes`.
  struct Changes {
    std::vector<Record> records;
    std::set<WorkerId> workers;  // Whose attempts changed.
    bool work_appeared = false;
  };

  explicit Book(const Snapshot& snapshot);

  const Job* find_job(JobId id) const;
  const Job& job(JobId id) const { return jobs_.at(id); }
  const Attempt* find_attempt(AttemptId id) const;
  const Attempt& attempt(AttemptId id) const { return attempts_.at(id); }
  // The worker's open attempts, oldest first.
  const std::set<AttemptId>& attempts_of(WorkerId worker) const;
  // The jobs that offer a plan step, or those that offer ordinary packs.
  const std::set<Rank>& offering(bool plans) const { return plans ? offering_plans_ : offering_packs_; }
  const std::map<Rank, std::set<AttemptId>>& queued() const { return queued_; }

  void add_job(Terms terms, const IndexSet& command_indices);
  void cancel_job(JobId id) { end_job(jobs_.at(id), JobState::cancelled); }
  AttemptId lease(JobId job, WorkerId worker, Resources resources, Phase phase);
  // To any phase but `done` and `failed`.
  void move(AttemptId id, Phase phase);
  // Ends the attempt as its worker says, and with it perhaps the pack, the round and the job.
  void settle(const Report& report);

  Changes take_changes();

 private:
  void index_attempt(const Attempt& attempt);
  void set_phase(Attempt& attempt, Phase phase);
  void refresh_pack(Job& job, Pack& pack);
  void close_pack(Job& job, Pack& pack, PackState state);
  void begin_round(Job& job, const RoundRecord& round);
  void advance(Job& job, PackState last_pack, const Report& report);
  void end_job(Job& job, JobState state);
  void touch(const Job& job);

  std::map<JobId, Job> jobs_;
  std::map<AttemptId, Attempt> attempts_;
  AttemptId last_attempt_;

  std::map<WorkerId, std::set<AttemptId>> by_worker_;
  std::map<Rank, std::set<AttemptId>> queued_;
  std::set<Rank> offering_plans_;
  std::set<Rank> offering_packs_;

  Changes changes_;
  std::set<JobId> touched_;
};

}  // namespace traygrid::scheduler
