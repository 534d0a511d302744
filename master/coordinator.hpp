// The one thread that writes. It gives the coordinator's core the time and whatever has queued up, as one
// transaction, so that many requests share one wait for the disk.
//
// Any thread may call. Calls without a callback block until their transaction has ended, and throw its error.
// CoordinatorCore says what each does. What they return has been committed.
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

  // Returns `change(database, args...)`. It is for changes that the scheduler has no part in.
  auto write(const auto& change, const auto&... args) {
    return run([&] { return change(database_, args...); });
  }
  // Returns `look(scheduler, args...)`.
  auto inspect(const auto& look, const auto&... args) {
    return run([&] { return look(core_.scheduler(), args...); });
  }
  // Returns what a member function of CoordinatorCore does.
  auto call(auto function, const auto&... args) {
    return run([&] { return (core_.*function)(args...); });
  }

  Activity& activity() { return activity_; }
  // Has what was deleted leave the database's files too, as soon as no reader needs it. Returns at once.
  void erase_remnants_soon() { has_remnants_ = true; }

  void steer(const scheduler::Order& order, const Change& also = {}, const Change& first = {});
  // Gives the orders that `plan` returns, and then runs `also` as `rewrite` does, all in one transaction.
  // `plan` may refuse by throwing, and writes nothing.
  using Plan = std::function<std::vector<scheduler::Order>(store::Database&)>;
  void steer_by_plan(const Plan& plan, const std::function<bool(store::Database&)>& also);
  void watch(JobId job, std::chrono::milliseconds patience, std::function<void()> wake,
             std::int64_t ended_packs = INT64_MAX);

  void sync(WorkerId worker, SyncRequest request, CoordinatorCore::SyncCallback reply);
  void hang_up(WorkerId worker, std::int64_t sequence);
  void ask_to_relay(WorkerId worker, AttemptId attempt);

 private:
  using Request = CoordinatorCore::Request;

  template <typename Function, typename Returned = std::invoke_result_t<Function>>
  Returned run(const Function& change) {
    if constexpr (std::is_void_v<Returned>) {
      post_and_wait(change);
    } else {
      std::optional<Returned> returned;
      post_and_wait([&] { returned.emplace(change()); });
      return std::move(*returned);
    }
  }
  void post(Request request);
  void post_and_wait(std::function<void()> change);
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
