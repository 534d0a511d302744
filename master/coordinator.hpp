// Joins the scheduler to the store. Each event runs on the writer thread, its records go into the open
// transaction, and its answers leave once that is durable. If it is not, the scheduler is rebuilt from the
// disk.
//
// Any thread may call. Calls without a callback block until their transaction has ended.
#pragma once

#include "common/protocol/live.hpp"
#include "master/activity/activity.hpp"
#include "master/scheduler/scheduler.hpp"
#include "master/store/group_commit.hpp"
#include "master/store/ledger.hpp"

namespace traygrid {

class Coordinator {
 public:
  using Change = std::function<void(store::Database&)>;
  using SyncOutcome = std::variant<SyncReply, Error>;
  using SyncCallback = std::function<void(SyncOutcome)>;

  Coordinator(const store::Address& database, scheduler::Settings settings);

  // For changes that the scheduler has no part in.
  void write(const Change& change);
  void inspect(const std::function<void(const scheduler::Scheduler&)>& look);
  Activity& activity() { return activity_; }

  // The job may name only the blobs of `blob_owner`, if one is given.
  JobId submit(const store::NewJob& job, const std::optional<std::string>& blob_owner);
  // `also` runs in the same transaction, after the order. It is for such things as the audit trail.
  // `first` may refuse the order by throwing, before it has written anything.
  void steer(const scheduler::Order& order, const Change& also = {}, const Change& first = {});
  // Opens the job's failed packs again. Does nothing to a job that is done, and refuses one that is
  // cancelled.
  void retry(JobId job, const Change& also = {});
  // Calls `wake` once the job has ended, or after `patience`.
  void watch(JobId job, std::chrono::milliseconds patience, std::function<void()> wake);

  // Throws `conflict` if the same worker is still at work in another session.
  void hello(WorkerId worker, const Hello& hello);
  void sync(WorkerId worker, SyncRequest request, SyncCallback reply);
  void hang_up(WorkerId worker, std::int64_t sequence);
  // False if the attempt is over, or another has come further.
  bool save_checkpoint(WorkerId worker, const Checkpoint& checkpoint);
  // Asks the worker, once, to pass on what the attempt prints.
  void ask_to_relay(WorkerId worker, AttemptId attempt);

 private:
  // A worker's latest sync.
  struct Poll {
    std::int64_t sequence = 0;
    std::vector<JobId> known_jobs;
    SyncCallback reply;  // Empty once it is answered.
    std::string rival;   // A session whose hello has made us answer, to see whether this one calls again.
    std::vector<AttemptId> relay;  // For the next answer.
  };
  struct Watch {
    scheduler::Time deadline;
    std::function<void()> wake;
  };

  void open_transaction();
  void discard_memory();
  const std::optional<std::string>& session_of(WorkerId worker);
  std::optional<Error> challenge(WorkerId worker, const std::string& session);
  void run_also(const Change& also);
  bool is_doomed(std::optional<JobId> prerequisite);
  void take_sync(WorkerId worker, SyncRequest& request, SyncCallback& reply);
  bool keep_checkpoint(WorkerId worker, const Checkpoint& checkpoint);
  void apply(const scheduler::Effects& effects, std::span<const Result> results = {});
  SyncReply fill_in(const scheduler::Answer& answer, std::vector<JobId> known_jobs);
  void send(SyncCallback& callback, SyncReply reply);

  scheduler::Settings settings_;
  store::Database database_;
  std::optional<scheduler::Scheduler> scheduler_;
  AttemptId last_attempt_;
  std::map<WorkerId, std::optional<std::string>> sessions_;  // As stored; read when first needed.
  std::map<WorkerId, Poll> polls_;
  std::multimap<JobId, Watch> watches_;
  std::chrono::steady_clock::duration uptime_{};
  std::chrono::steady_clock::time_point last_tick_ = std::chrono::steady_clock::now();
  Activity activity_;
  store::GroupCommit commits_;  // Last: its thread uses all the others.
};

}  // namespace traygrid
