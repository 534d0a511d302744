// The book of unfinished jobs and open attempts. Every change to them goes through here, so that counts and
// indexes stay true and the store gets a record of it. What to change, and when, is decided elsewhere.
//
// book.cpp keeps attempts and packs, book_jobs.cpp the course of whole jobs, book_chains.cpp the packs that
// wait for other jobs' packs, book_shares.cpp the users' accounts, and book_invariants.cpp says what must
// hold between them.
#pragma once

#include "master/scheduler/job.hpp"
#include "master/scheduler/offers.hpp"

namespace traygrid::scheduler {

class Book {
 public:
  // What has happened since the last `take_changes`.
  struct Changes {
    std::vector<Record> records;
    std::set<WorkerId> workers;  // Whose attempts changed.
    std::set<JobId> newly_offered;
    bool work_appeared = false;
  };
  // The attempts that compute or are frozen, lowest priority first, and then oldest.
  using Underway = std::set<std::pair<int, AttemptId>>;

  Book(const Snapshot& snapshot, Time now);

  Time now() const { return now_; }
  const std::map<JobId, Job>& jobs() const { return jobs_; }
  const Job* find_job(JobId id) const;
  const Job& job(JobId id) const { return jobs_.at(id); }
  const Job& job_of(const Attempt& attempt) const { return job(attempt.pack.job); }
  const Pack& pack_of(const Attempt& attempt) const {
    return job_of(attempt).open_packs().at(attempt.pack.index);
  }
  const Attempt* find_attempt(AttemptId id) const;
  const Attempt& attempt(AttemptId id) const { return attempts_.at(id); }
  // The worker's open attempts, oldest first.
  const std::set<AttemptId>& attempts_of(WorkerId worker) const;
  // How many more live attempts the pack has than it needs: below zero while it wants a worker.
  int spare_copies(const Pack& pack) const;
  // How long the attempt has been running, or been frozen.
  Time time_in_state(AttemptId id) const { return now_ - since_.at(id); }
  const FairShares& shares() const { return shares_; }
  const Account& account_of(const Job& job) const { return shares_.of(job.terms().owner); }
  // How many more of the job's packs its own limit and its owner's caps let go to workers.
  std::int64_t packs_allowed(const Job& job) const;
  bool is_capped(const Job& job) const { return account_of(job).packs_within_caps(job.terms().needs) == 0; }

  // The jobs that want the planner, or those that want ordinary workers.
  const Offers& offers(bool for_planner) const { return for_planner ? planner_offers_ : offers_; }
  const std::map<JobId, std::set<AttemptId>>& queued() const { return queued_; }
  const Underway& underway() const { return underway_; }
  const std::set<AttemptId>& frozen() const { return frozen_; }
  // These attempts belong to jobs with rounds, and are sending their results.
  const std::set<AttemptId>& uploading() const { return uploading_; }

  void set_time(Time now) { now_ = now; }

  AttemptId lease(JobId job, std::int64_t index, WorkerId worker, Resources resources, Phase phase);
  // Gives a number for work that is no pack's attempt.
  AttemptId take_attempt_id() { return {++last_attempt_.value}; }
  // To any phase but `done` and `failed`.
  void move(AttemptId id, Phase phase);
  void direct(AttemptId id, Directive directive);
  // Ends the attempt as its worker says, and with it perhaps the pack, the round and the job. A failure is
  // final unless `may_retry`. Returns the pack's record as it now stands.
  PackRecord settle(const Report& report, const MachineMarks& machine, bool may_retry);
  // It is no part of what is stored or counted.
  Pace& pace_of(JobId job) { return jobs_.at(job).pace; }
  // For a running attempt that its pilot is about to hand back.
  void note_outlasting(const Attempt& attempt);

  void add_job(Terms terms, const IndexSet& command_indices);
  // Takes the job anew from the store, where its failed packs have been opened again.
  void reload_job(const Snapshot::Job& stored);
  // If the job had ended, `ended` is as it was stored then.
  void add_packs(JobId id, std::int64_t count, const std::optional<Snapshot::Job>& ended);
  // Something has come that the job's plan may wait for. A job that has ended takes no notice.
  void note_news(JobId id);
  void set_paused(JobId id, bool paused);
  void set_priority(JobId id, int priority);
  void end_job(JobId id, JobState state, std::optional<std::string> error = {});
  void fail_for_prerequisite(JobId id, JobId prerequisite);
  // Lets packs go ahead of those that wait for another job's, and fails a job of which none can go on.
  void review_chains();

  void set_allotment(const std::string& user, const Allotment& allotment);
  void review_shares(int pool_cores);
  // The job has got a slot that was free. If its owner thereby holds more, nobody need give way yet.
  void note_served(const Job& job);
  // Others give way to the job. The costly ones among them lose a long run.
  void note_preemption(const Job& job, const std::vector<AttemptId>& costly_victims);

  Changes take_changes();

  // The first way in which its counts and indexes disagree with its packs and attempts, if there is one. It
  // looks at everything, so it is for tests.
  std::optional<std::string> broken_invariant() const;

 private:
  Pack& open_pack(const PackId& id) { return jobs_.at(id.job).pack(id.index); }
  void index_attempt(const Attempt& attempt, bool present);
  void count_held(Job& job, const Resources& resources, int sign);
  void rewrite(Attempt& attempt, Phase phase, Directive directive);
  void refresh_pack(Job& job, Pack& pack);
  void close_pack(Job& job, Pack& pack, PackState state);
  std::optional<Vote> count_vote(Pack& pack, const Attempt& attempt, const Report& report,
                                 const MachineMarks& machine);

  Job& adopt(Job job, const std::vector<Attempt>& attempts);
  std::vector<Attempt> attempts_of(const Job& job) const;
  void begin_round(Job& job, const RoundRecord& round);
  void open_shards(Job& job, const Report& plan);
  void advance(Job& job, PackState last_pack, const Report& report);
  void retire(Job& job, JobState state, std::optional<std::string> error);
  void withdraw(JobId id);
  void touch(const Job& job);
  std::optional<JobId> first_unfinished(const std::vector<JobId>& jobs) const;
  void pass_result_on(const PackId& done);
  std::optional<JobId> source_that_strands(const Job& job) const;

  void check_pack(const Job& job, const Pack& pack) const;
  void check_job(const Job& job) const;
  void check_indexes() const;

  Time now_;
  std::map<JobId, Job> jobs_;
  std::map<AttemptId, Attempt> attempts_;
  AttemptId last_attempt_;
  FairShares shares_;

  std::map<AttemptId, Time> since_;
  std::map<WorkerId, std::set<AttemptId>> by_worker_;
  std::map<JobId, std::set<AttemptId>> queued_;
  Underway underway_;
  std::set<AttemptId> frozen_;
  std::set<AttemptId> uploading_;
  std::multimap<JobId, JobId> successors_;
  std::set<std::pair<JobId, JobId>> consumers_;  // Each job that is upstream, with one that waits for it.
  std::set<JobId> to_review_;
  Offers offers_;
  Offers planner_offers_;

  Changes changes_;
  std::set<JobId> touched_;
};

}  // namespace traygrid::scheduler
