#include "master/coordinator/meter.hpp"

#include <algorithm>
#include <utility>

namespace traygrid {
namespace {

using namespace std::chrono_literals;
using scheduler::Phase;

constexpr auto time_between_sums = 1s;
constexpr auto time_between_counts = 10s;
constexpr auto time_between_merges = 10min;
// Shorter attempts wait for their results, and so never cost a row.
constexpr auto least_count = 1s;
// Workers state their own times. One is believed for no more than this beyond what the master has seen.
constexpr std::chrono::milliseconds longest_unseen = std::chrono::days(7);

// Records come in the order of the results, so the search goes on from the last find.
const Result* take_result(std::span<const Result>& results, const scheduler::Attempt& attempt) {
  if (attempt.phase == Phase::lost || attempt.phase == Phase::stopped) return nullptr;
  const auto found = std::ranges::find(results, attempt.id, &Result::attempt);
  if (found == results.end()) return nullptr;
  results = {found, results.end()};
  return &results.front();
}

bool is_done(const scheduler::Record& record, const PackId& pack) {
  const auto* result = std::get_if<scheduler::ResultRecord>(&record);
  return result != nullptr && result->pack == pack && result->state == PackState::done;
}

// A frozen attempt has been evicted in all but name if another copy finishes its pack.
bool is_lost(const scheduler::Attempt& closed, bool was_frozen,
             const std::vector<scheduler::Record>& records) {
  if (closed.phase == Phase::returned || closed.phase == Phase::lost) return closed.begun;
  return closed.phase == Phase::stopped && was_frozen &&
         std::ranges::any_of(records, [&](const auto& record) { return is_done(record, closed.pack); });
}

}  // namespace

Meter::Meter(store::Database& database, const scheduler::Scheduler& scheduler, const Clocks& now)
    : database_(database),
      scheduler_(scheduler),
      now_(now),
      next_sums_(now.steady),
      next_count_(now.steady + time_between_counts),
      next_merge_(now.steady) {
  auto stored = store::load_metered_attempts(database_);
  for (const auto& [worker, state] : scheduler_.roster().all()) {
    for (const AttemptId id : scheduler_.book().attempts_of(worker)) {
      const scheduler::Attempt& attempt = scheduler_.book().attempt(id);
      Run* run = run_of(attempt);
      if (run == nullptr) continue;
      static_cast<store::MeteredAttempt&>(*run) = run->stored = stored[id];
      run->seen = run->counted;
      run->unseen_until = now_.wall;
      follow(*run, attempt);
    }
  }
}

// A pack's last record follows that of the attempt which has finished it.
void Meter::note(const std::vector<scheduler::Record>& records, std::span<const Result> results) {
  std::string last_user;
  for (const scheduler::Record& record : records) {
    if (const auto* attempt = std::get_if<scheduler::Attempt>(&record)) {
      Run* run = run_of(*attempt);
      if (run == nullptr) continue;
      catch_up(*run);
      if (is_open(attempt->phase)) {
        follow(*run, *attempt);
      } else {
        last_user = run->user;
        close(attempt->id, *run, take_result(results, *attempt), is_lost(*attempt, run->is_frozen, records));
      }
    } else if (const auto* pack = std::get_if<scheduler::PackRecord>(&record)) {
      if (pack->state == PackState::done && !pack->id.is_plan() && pack->worker)
        add(last_user, *pack->worker, store::period_of(now_.wall, now_.wall), {.packs = 1});
    } else if (const auto* job = std::get_if<scheduler::JobRecord>(&record)) {
      if (has_ended(job->state)) next_sums_ = now_.steady;
    }
  }
}

void Meter::note_checkpoint(AttemptId attempt, std::chrono::milliseconds runtime) {
  if (const auto run = runs_.find(attempt); run != runs_.end()) run->second.saved = std::max(runtime, 0ms);
}

void Meter::store_if_due() {
  if (now_.steady >= next_count_) {
    store_all();
  } else if (now_.steady >= next_sums_) {
    store_sums();
  }
}

void Meter::store_all() {
  next_count_ = now_.steady + time_between_counts;
  for (auto& [attempt, run] : runs_) {
    // A worker also freezes attempts by itself, as when its machine is too hot.
    if (run.running_since && scheduler_.roster().at(run.worker).frozen.contains(attempt))
      run.running_since = now_.steady;
    catch_up(run);
    if (run.seen - run.counted >= least_count) count_seen(run, run.seen);
    if (run.counted == run.stored.counted && run.saved == run.stored.saved) continue;
    run.stored = static_cast<const store::MeteredAttempt&>(run);
    store::save_metered_attempt(database_, attempt, run.stored);
  }
  store_sums();
}

// There is none for an attempt whose job has ended in the very event that leased it.
Meter::Run* Meter::run_of(const scheduler::Attempt& attempt) {
  if (const auto known = runs_.find(attempt.id); known != runs_.end()) return &known->second;
  const scheduler::Job* job = scheduler_.book().find_job(attempt.pack.job);
  if (job == nullptr) return nullptr;
  Run& run = runs_[attempt.id];
  run.user = job->terms().owner;
  run.worker = attempt.worker;
  // The planner runs on the master's machine, which is no part of the pool.
  const auto& workers = scheduler_.roster().all();
  const auto worker = workers.find(attempt.worker);
  if (worker != workers.end() && !worker->second.offer.planner) run.resources = attempt.resources;
  return &run;
}

void Meter::follow(Run& run, const scheduler::Attempt& attempt) {
  run.is_frozen = attempt.is_frozen();
  if (!attempt.is_running()) {
    run.running_since.reset();
  } else if (!run.running_since) {
    run.running_since = now_.steady;
    if (run.is_lapsed) run.unseen_until = now_.wall;
  }
  run.is_lapsed = attempt.phase == Phase::lapsed;
}

// A worker whose next call is overdue is not taken to compute.
void Meter::catch_up(Run& run) {
  const auto& workers = scheduler_.roster().all();
  const auto worker = run.running_since ? workers.find(run.worker) : workers.end();
  if (worker == workers.end()) return;
  const scheduler::Time poll_time = scheduler_.roster().settings().poll_time();
  const scheduler::Time until = std::min(now_.steady, worker->second.last_call + poll_time);
  if (until <= *run.running_since) return;
  run.seen += until - *run.running_since;
  run.ran_until = now_.wall - (now_.steady - until);
  run.running_since = until;
}

void Meter::count_seen(Run& run, Duration until) {
  add_span(run, until - run.counted, run.ran_until, false);
  run.counted = std::max(run.counted, until);
}

// What has been counted stays, even if the worker reports less: the attempt has held its cores for that long.
void Meter::close(AttemptId attempt, Run& run, const Result* result, bool is_lost) {
  Duration runtime = run.seen;
  if (result != nullptr && (result->runtime > 0ms || !result->begun))
    runtime = std::clamp(result->runtime, 0ms, run.seen + longest_unseen);
  count_seen(run, std::min(runtime, run.seen));
  if (runtime > run.seen) {
    const store::WallTime unseen_until = run.unseen_until.value_or(now_.wall);
    add_span(run, runtime - run.seen, unseen_until, false);
    run.ran_until = std::max(run.ran_until, unseen_until);
  }
  if (is_lost) add_span(run, runtime - run.saved, run.ran_until, true);
  if (run.stored != store::MeteredAttempt()) {
    store::drop_metered_attempt(database_, attempt);
    next_sums_ = now_.steady;
  }
  runs_.erase(attempt);
}

// Divides the time among the periods in which it was spent.
void Meter::add_span(const Run& run, Duration length, store::WallTime end, bool as_loss) {
  if (run.resources.cpus == 0 && run.resources.gpus == 0) return;
  for (store::WallTime start = end - length; start < end;) {
    const store::Period period = store::period_of(start, now_.wall);
    const Duration part = std::min(end, period.end) - start;
    const Duration cores = part * run.resources.cpus;
    const Duration gpus = part * run.resources.gpus;
    add(run.user, run.worker, period,
        as_loss ? store::ComputeTime{.lost_cores = cores, .lost_gpus = gpus}
                : store::ComputeTime{cores, gpus});
    start = period.end;
  }
}

void Meter::add(const std::string& user, WorkerId worker, store::Period period,
                const store::ComputeTime& time) {
  of_users_[period][user] += time;
  of_workers_[period][worker] += time;
}

void Meter::store_sums() {
  if (of_users_.empty()) return;
  const auto write = [&](auto& sums) {
    for (const auto& [period, times] : std::exchange(sums, {})) {
      for (const auto& [whose, time] : times) store::add_compute_time(database_, whose, period, time);
    }
  };
  write(of_users_);
  write(of_workers_);
  next_sums_ = now_.steady + time_between_sums;
  if (now_.steady < next_merge_) return;
  next_merge_ = now_.steady + time_between_merges;
  store::merge_old_periods(database_, now_.wall);
}

}  // namespace traygrid
