// Joins the scheduler to the store. It has no thread, clock or socket: it is handed the time and a batch of
// requests. Each event's records go into the batch's transaction, and its answers leave once that is durable.
// If it is not, the scheduler is rebuilt from the database.
//
// core.cpp keeps the transactions and the jobs, core_workers.cpp the conversations with workers,
// core_feeds.cpp the inputs that grow, core_children.cpp the jobs that plans start, and core_checks.cpp the
// checks of finished packs.
#pragma once

#include <functional>
#include <map>
#include <variant>

#include "common/protocol/admin.hpp"
#include "common/protocol/live.hpp"
#include "master/activity/activity.hpp"
#include "master/coordinator/meter.hpp"
#include "master/scheduler/scheduler.hpp"
#include "master/store/ledger.hpp"
#include "master/store/repairs.hpp"

namespace traygrid {

class CoordinatorCore {
 public:
  using Change = std::function<void(store::Database&)>;
  using SyncOutcome = std::variant<SyncReply, Error>;
  using SyncCallback = std::function<void(SyncOutcome)>;
  // Gets the error if the change was refused or its transaction failed.
  using Completion = std::function<void(const std::optional<Error>&)>;

  // `change` may refuse by throwing an Error before it has changed anything. Any other exception, a Failure
  // included, fails the whole transaction.
  struct Request {
    std::function<void()> change;
    Completion done;
  };

  using Warn = std::function<void(const std::string&)>;

  CoordinatorCore(store::Database& database, scheduler::Settings settings, Activity& activity, Warn warn)
      : database_(database), settings_(settings), activity_(activity), warn_(std::move(warn)) {}

  // Runs the batch as one transaction, and only then tells anybody anything. Returns why it failed.
  std::optional<Error> transact(scheduler::Time now, std::vector<Request> batch,
                                store::WallTime wall_time = store::WallTime(wall_time_ms()));

  // Calls `wake` once the job has ended, or more than `ended_packs` of its packs have, or after `patience`.
  Request watch(JobId job, scheduler::Time patience, std::function<void()> wake,
                std::int64_t ended_packs = INT64_MAX);
  // A sync without results may be answered by a much later transaction.
  Request sync(WorkerId worker, SyncRequest request, SyncCallback reply);

  // The rest is for a request's `change` to call.

  const scheduler::Scheduler& scheduler() const { return scheduler_.value(); }

  // The job may name only the blobs of `blob_owner`, if one is given.
  JobId submit(const store::NewJob& job, const std::optional<std::string>& blob_owner);
  // A job that has ended goes on again, unless it was cut short. Does nothing if it has these packs already.
  void add_packs(JobId job, const MorePacks& packs, const std::optional<std::string>& blob_owner);
  // Adds those of the pieces that the job's feed does not have yet, and closes it if asked to.
  FeedStatus feed(JobId job, const MorePieces& more, const std::optional<std::string>& blob_owner);
  // `also` runs after the order. It is for such things as the audit trail. `first` may refuse the order by
  // throwing, before it has written anything.
  void steer(const scheduler::Order& order, const Change& also = {}, const Change& first = {});
  // Opens the job's failed packs again. Does nothing to a job that is done, and refuses one that is
  // cancelled.
  void retry(JobId job, const Change& also = {});
  // For rare changes to rows that the scheduler has read. If `change` returns true, it reads them anew.
  void rewrite(const std::function<bool(store::Database&)>& change);

  // Writes the compute time that has been gathered in memory.
  void store_compute_time() { meter_->store_all(); }

  // Has whatever was damaged computed again, and fails the jobs that cannot go on.
  void repair(const store::Damage& damage);

  // From now on, a plan is refused if its results would not fit into the quota and the room that this gives.
  void limit_plans(std::function<Storage()> storage) { storage_ = std::move(storage); }

  // Throws `conflict` if the same worker is still at work in another session.
  void hello(WorkerId worker, const Hello& hello);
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
    bool knows_losses = false;

    // What its next answer has beside the scheduler's.
    std::vector<AttemptId> relay;
    std::vector<AttemptId> incomplete;
    bool wants_profile = false;
  };

  struct JobWatch {
    scheduler::Time deadline;
    std::int64_t ended_packs = 0;
    std::function<void()> wake;
  };

  struct OpenFeed {
    FeedTerms terms;
    scheduler::Time last_call;
  };

  void open_transaction();
  void forget_scheduler();
  void load_scheduler();
  void at_end(Completion done) { completions_.push_back(std::move(done)); }
  void run_also(const Change& also);
  void apply(const scheduler::Effects& effects, std::span<const Result> results = {});
  void note_records(const std::vector<scheduler::Record>& records, std::span<const Result> results);

  const std::optional<std::string>& session_of(WorkerId worker);
  void challenge(WorkerId worker, const std::string& session);
  void require_session(WorkerId worker, const std::string& session);
  void take_sync(WorkerId worker, SyncRequest& request, SyncCallback& reply);
  std::optional<scheduler::Report> take_result(WorkerId worker, Result& result);
  bool keep_checkpoint(WorkerId worker, const Checkpoint& checkpoint);
  bool has_own_news(const Poll& poll) const;
  void answer(const scheduler::Answer& answer);
  // False if the lease cannot go out, for one of them is not there.
  bool add_results_of_others(Lease& lease);
  void send(SyncCallback& callback, SyncReply reply);

  void close_silent_feeds();

  void follow_families(const std::vector<scheduler::Record>& records);
  void start_child(JobId parent);
  void see_to_family(JobId ended);
  void pass_on_to_children(const scheduler::Order& order);
  void retry_child(JobId parent, JobId child);
  void reload(JobId job) { apply(scheduler_->on_job_retried(store::load_job(database_, job))); }

  void announce(store::Repairs repairs);
  void store_checks(const std::vector<scheduler::CheckRecord>& records, std::span<const Result> results);
  std::optional<Lease> load_check(const scheduler::CheckLease& lease);
  std::optional<scheduler::Report> take_check_result(const scheduler::CheckLease& lease, Result& result);

  store::Database& database_;
  scheduler::Settings settings_;
  Activity& activity_;
  std::function<Storage()> storage_;
  Warn warn_;
  scheduler::Time now_{};
  std::vector<Completion> completions_;
  std::vector<std::function<void()>> setbacks_;  // Events for the scheduler, once its effects are applied.

  std::optional<scheduler::Scheduler> scheduler_;
  Meter::Clocks clocks_;
  std::optional<Meter> meter_;  // It comes and goes with the scheduler.
  AttemptId last_attempt_;
  std::map<WorkerId, std::optional<std::string>> sessions_;  // As stored; read when first needed.
  std::map<WorkerId, Poll> polls_;
  std::multimap<JobId, JobWatch> watches_;
  std::map<JobId, OpenFeed> open_feeds_;  // With each new scheduler, their clients get a fresh term.

  store::Damage unrepaired_;  // The records that have made a transaction fail.
  std::vector<Part> lost_blobs_;
  scheduler::Time mending_until_{};  // Until then, a worker may yet bring a copy of a blob that was lost.
};

}  // namespace traygrid
