#include "tests/master/simulation/master.hpp"

#include "common/protocol/json.hpp"
#include "master/store/accounts.hpp"
#include "master/store/records.hpp"
#include "tests/master/test_database.hpp"

namespace traygrid::simulation {

Master::Master(int workers) : database_(store::new_database()) {
  store::reset_planner(database_);
  for (int i = 0; i < workers; ++i) store::add_worker(database_);
  crash();
}

bool Master::tick(Time now) {
  now_ = now;
  return transact([&] { return scheduler_->on_time(now); });
}

bool Master::submit(const store::NewJob& job) {
  return transact([&] {
    const JobState before =
        store::state_of(database_, job.submission.after.value_or(JobId{})).value_or(JobState::done);
    return scheduler_->on_job_submitted(store::add_job(database_, job), job.submission.indices(),
                                        before == JobState::failed || before == JobState::cancelled);
  });
}

bool Master::order(const scheduler::Order& order) {
  return transact([&] { return scheduler_->on_order(order); });
}

bool Master::retry(JobId job) {
  const auto state = store::state_of(database_, job);
  if (!state || state == JobState::done || state == JobState::cancelled) return true;
  return transact([&] { return scheduler_->on_job_retried(store::reopen_failed_packs(database_, job)); });
}

bool Master::hello(WorkerId worker, const Hello& hello) {
  sequences_.erase(worker);
  return transact([&] {
    store::save_hello(database_, worker, hello);
    return scheduler_->on_hello(worker, {hello.profile, store::is_planner(database_, worker)}, hello.kept);
  });
}

bool Master::sync(WorkerId worker, const SyncRequest& request) {
  if (store::session_of(database_, worker) != request.session || request.sequence < sequences_[worker])
    return true;
  sequences_[worker] = request.sequence;
  scheduler::Call call{.holdings = request.holdings};
  for (const Result& result : request.results) {
    call.reports.push_back({result.attempt, result.outcome, result.begun, result.runtime,
                            result.plan ? std::ssize(result.plan->packs) : 0, 0, result.error,
                            to_json(result.products), result.majority});
    if (!result.plan) continue;
    for (const PackData& pack : result.plan->packs) call.reports.back().shards.push_back(pack.shard);
  }
  return transact([&] { return scheduler_->on_call(worker, call); }, request.results);
}

void Master::crash() {
  sequences_.clear();
  const scheduler::Snapshot snapshot = store::load_snapshot(database_);
  last_attempt_ = snapshot.last_attempt;
  scheduler_.emplace(scheduler::Settings{}, snapshot, now_);
}

bool Master::transact(const std::function<scheduler::Effects()>& event, std::span<const Result> results) {
  database_.begin();
  scheduler::Effects effects = event();
  store::write_records(database_, effects.records, results, last_attempt_);
  if (!effects.records.empty() && commit_fails()) {
    database_.roll_back();
    crash();
    return false;
  }
  database_.commit();
  for (scheduler::Answer& answer : effects.answers)
    replies.push_back({sequences_[answer.worker], std::move(answer)});
  return true;
}

}  // namespace traygrid::simulation
