// The real scheduler and the real store, on a simulated clock, with commits that fail when told to.
#pragma once

#include "master/scheduler/scheduler.hpp"
#include "master/store/ledger.hpp"

namespace traygrid::simulation {

using scheduler::Time;

struct Reply {
  std::int64_t sequence = 0;
  scheduler::Answer answer;
};

class Master {
 public:
  explicit Master(int workers);

  std::function<bool()> commit_fails = [] { return false; };
  std::vector<Reply> replies;  // Those whose records are on disk, for the network to take.

  store::Database& database() { return database_; }
  const scheduler::Scheduler& scheduler() const { return *scheduler_; }

  // Each is a transaction, and false if it failed.
  bool tick(Time now);
  bool submit(const store::NewJob& job);
  bool order(const scheduler::Order& order);
  bool retry(JobId job);
  bool hello(WorkerId worker, const Hello& hello);
  bool sync(WorkerId worker, const SyncRequest& request);

  void crash();

 private:
  bool transact(const std::function<scheduler::Effects()>& event, std::span<const Result> results = {});

  store::Database database_;
  AttemptId last_attempt_;
  std::optional<scheduler::Scheduler> scheduler_;
  std::map<WorkerId, std::int64_t> sequences_;
  Time now_{};
};

}  // namespace traygrid::simulation
