// The one thread that writes. It gives the coordinator's core the time and whatever has queued up, as one
// transaction, so that many requests share one wait for the disk.
//
// Any thread may call. Calls without a callback block until their transaction has ended, and throw its error.
// CoordinatorCore says what each does.
#pragma once

#include <condition_variable>
#include <mutex>
#include <thread>

#include "master/coordinator/core.hpp"

namespace traygrid {

class Coordinator {
 public:
  using Change = CoordinatorCore::Change;
  using SyncOutcome = CoordinatorCore::SyncOutcome;

  Coordinator(const store::Address& database, scheduler::Settings settings);

  // For changes that the scheduler has no part in.
  void write(const Change& change);
  void rewrite(const std::function<bool(store::Database&)>& change);
  void inspect(const std::function<void(const scheduler::Scheduler&)>& look);
  Activity& activity() { return activity_; }
  // Has what was deleted leave the database's files too, as soon as no reader needs it. Returns at once.
  void erase_remnants_soon() { has_remnants_ = true; }

  JobId submit(const store::NewJob& job, const std::optional<std::string>& blob_owner);
  void add_packs(JobId job, const MorePacks& packs, const std::optional<std::string>& blob_owner);
  FeedStatus feed(JobId job, const MorePieces& more, const std::optional<std::string>& blob_owner);
  void steer(const scheduler::Order& order, const Change& also = {}, const Change& first = {});
  // Gives the orders that `plan` returns, and then runs `also` as `rewrite` does, all in one transaction.
  // `plan` may refuse by throwing, and writes nothing.
  using Plan = std::function<std::vector<scheduler::Order>(store::Database&)>;
  void steer_by_plan(const Plan& plan, const std::function<bool(store::Database&)>& also);
  void retry(JobId job, const Change& also = {});
  void watch(JobId job, std::chrono::milliseconds patience, std::function<void()> wake,
             std::int64_t ended_packs = INT64_MAX);

  void hello(WorkerId worker, const Hello& hello);
  void sync(WorkerId worker, SyncRequest request, CoordinatorCore::SyncCallback reply);
  void hang_up(WorkerId worker, std::int64_t sequence);
  bool save_checkpoint(WorkerId worker, const Checkpoint& checkpoint);
  void ask_to_relay(WorkerId worker, AttemptId attempt);

  void store_compute_time();
  void repair(const store::Damage& damage);
  void limit_plans(std::function<Storage()> storage);

 private:
  using Request = CoordinatorCore::Request;

  void post(Request request);
  void run(std::function<void()> change);
  void work(const std::stop_token& stop);
  void erase_remnants_if_due();

  store::Database database_;
  Activity activity_;
  CoordinatorCore core_;

  std::atomic<bool> has_remnants_ = false;
  std::chrono::steady_clock::time_point next_erasure_;
  std::mutex mutex_;
  std::condition_variable_any arrived_;
  std::vector<Request> queue_;
  std::jthread thread_;  // Last: it uses all the others.
};

}  // namespace traygrid
