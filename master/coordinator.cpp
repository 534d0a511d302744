#include "master/coordinator.hpp"

#include <algorithm>

#include "common/crypto/sha256.hpp"
#include "master/store/accounts.hpp"
#include "master/store/audit.hpp"
#include "master/store/blob_rows.hpp"
#include "master/store/checkpoints.hpp"
#include "master/store/leases.hpp"
#include "master/store/migrations.hpp"
#include "master/store/records.hpp"
#include "master/vetting.hpp"

namespace traygrid {
namespace {

using std::chrono::duration_cast;

// A longer gap between two transactions means that the master itself stood still, which is no worker's fault.
constexpr std::chrono::milliseconds longest_tick{500};

store::Database open_database(const store::Address& address) {
  store::Database database(address, store::Database::Mode::writer);
  store::migrate(database);
  return database;
}

// stderr is left out: it tells of the machine as often as of the result.
std::string digest_of(const Result& result) {
  return sha256(
      to_json(Products{.stdout_parts = result.products.stdout_parts, .files = result.products.files}));
}

std::vector<std::optional<int>> shards_of(const PlanOutput& plan) {
  std::vector<std::optional<int>> shards(plan.packs.size());
  std::ranges::transform(plan.packs, shards.begin(), &PackData::shard);
  return shards;
}

scheduler::Report report_of(const Result& result) {
  return {.attempt = result.attempt,
          .outcome = result.outcome,
          .begun = result.begun,
          .runtime = result.runtime,
          .planned_packs = result.plan ? std::ssize(result.plan->packs) : 0,
          .pack_memory_bytes = result.plan ? result.plan->pack_memory_bytes : 0,
          .error = result.error,
          .majority = result.majority,
          .shards = result.plan ? shards_of(*result.plan) : std::vector<std::optional<int>>()};
}

void ignore_outcome(const std::optional<Error>& /*error*/) {}

}  // namespace

Coordinator::Coordinator(const store::Address& database, scheduler::Settings settings)
    : settings_(settings),
      database_(open_database(database)),
      commits_(database_, {.open = [this] { open_transaction(); },
                           .discard = [this] { discard_memory(); },
                           .stored = [this](auto time) { activity_.note_commit(time); }}) {}

void Coordinator::write(const Change& change) {
  commits_.run([&] { change(database_); });
}

void Coordinator::inspect(const std::function<void(const scheduler::Scheduler&)>& look) {
  commits_.run([&] { look(*scheduler_); });
}

JobId Coordinator::submit(const store::NewJob& job, const std::optional<std::string>& blob_owner) {
  std::optional<JobId> id;
  commits_.run([&] {
    id = store::find_repeated_job(database_, job);
    if (id) return;
    require_blobs(database_, job.submission, blob_owner);
    if (const auto after = job.submission.after; after && !store::state_of(database_, *after)) {
      throw bad_input("there is no job {} for this one to come after", *after).in_field("after");
    }
    const scheduler::Terms terms = store::add_job(database_, job);
    id = terms.id;
    store::audit(database_, {job.owner, "submit", fmt::format("job {}", *id), job.submission.name});
    apply(scheduler_->on_job_submitted(terms, job.submission.indices(), is_doomed(terms.after)));
  });
  return *id;
}

void Coordinator::steer(const scheduler::Order& order, const Change& also, const Change& first) {
  commits_.run([&] {
    if (first) first(database_);
    apply(scheduler_->on_order(order));
    run_also(also);
  });
}

void Coordinator::retry(JobId job, const Change& also) {
  commits_.run([&] {
    const std::optional<JobState> state = store::state_of(database_, job);
    if (!state) throw not_found("there is no job {}", job);
    if (state == JobState::done) return;
    if (state == JobState::cancelled)
      throw Error(Error::Kind::conflict, fmt::format("job {} was cancelled: submit it again", job));
    if (const auto after = store::load_brief(database_, job).after; is_doomed(after)) {
      throw Error(
          Error::Kind::conflict,
          fmt::format("job {} comes after job {}, which did not succeed: retry that first", job, *after));
    }
    apply(scheduler_->on_job_retried(store::reopen_failed_packs(database_, job)));
    run_also(also);
  });
}

void Coordinator::watch(JobId job, std::chrono::milliseconds patience, std::function<void()> wake) {
  const auto pending = std::make_shared<std::function<void()>>(std::move(wake));
  commits_.post(
      [this, job, patience, pending] {
        if (scheduler_->book().find_job(job) == nullptr) return;
        watches_.emplace(
            job, Watch{duration_cast<scheduler::Time>(uptime_) + patience, std::exchange(*pending, {})});
      },
      [pending](const std::optional<Error>& /*error*/) {
        if (*pending) (*pending)();
      });
}

void Coordinator::hello(WorkerId worker, const Hello& hello) {
  std::optional<Error> refusal;
  commits_.run([&] {
    const bool planner = store::is_planner(database_, worker);
    if (!planner) refusal = challenge(worker, hello.session);
    if (refusal) return;
    if (planner) store::save_apps(database_, hello.descriptions);
    store::save_hello(database_, worker, hello);
    sessions_[worker] = hello.session;
    send(polls_[worker].reply, {});
    polls_.erase(worker);
    apply(scheduler_->on_hello(worker, {hello.profile, planner}, hello.kept));
  });
  if (refusal) throw Error(*refusal);
}

void Coordinator::sync(WorkerId worker, SyncRequest request, SyncCallback reply) {
  const auto call =
      std::make_shared<std::pair<SyncRequest, SyncCallback>>(std::move(request), std::move(reply));
  commits_.post([this, worker, call] { take_sync(worker, call->first, call->second); },
                [call](const std::optional<Error>& error) {
                  if (error && call->second) call->second(*error);
                });
}

void Coordinator::hang_up(WorkerId worker, std::int64_t sequence) {
  commits_.post(
      [this, worker, sequence] {
        const Poll& poll = polls_[worker];
        if (poll.reply && poll.sequence == sequence) apply(scheduler_->on_hang_up(worker));
      },
      ignore_outcome);
}

bool Coordinator::save_checkpoint(WorkerId worker, const Checkpoint& checkpoint) {
  bool saved = false;
  commits_.run([&] {
    const scheduler::Attempt* attempt = scheduler_->book().find_attempt(checkpoint.attempt);
    if (attempt != nullptr) check_checkpoint(database_, attempt->pack, checkpoint);
    saved = keep_checkpoint(worker, checkpoint);
  });
  return saved;
}

void Coordinator::ask_to_relay(WorkerId worker, AttemptId attempt) {
  commits_.post(
      [this, worker, attempt] {
        Poll& poll = polls_[worker];
        if (std::ranges::count(poll.relay, attempt) == 0) poll.relay.push_back(attempt);
        if (poll.reply) apply(scheduler_->on_hang_up(worker));
      },
      ignore_outcome);
}

void Coordinator::open_transaction() {
  const auto tick = std::chrono::steady_clock::now();
  uptime_ +=
      std::min<std::chrono::steady_clock::duration>(tick - std::exchange(last_tick_, tick), longest_tick);
  const auto now = duration_cast<scheduler::Time>(uptime_);

  if (!scheduler_) {
    const scheduler::Snapshot snapshot = store::load_snapshot(database_);
    last_attempt_ = snapshot.last_attempt;
    scheduler_.emplace(settings_, snapshot, now);
  }
  apply(scheduler_->on_time(now));
  std::erase_if(watches_, [&](const auto& entry) {
    if (entry.second.deadline <= now) entry.second.wake();
    return entry.second.deadline <= now;
  });
}

void Coordinator::discard_memory() {
  activity_.note_failed_commit();
  scheduler_.reset();
  sessions_.clear();
  for (auto& [worker, poll] : polls_) send(poll.reply, {});
  for (auto& [job, watch] : std::exchange(watches_, {})) watch.wake();
}

const std::optional<std::string>& Coordinator::session_of(WorkerId worker) {
  const auto [session, is_new] = sessions_.try_emplace(worker);
  if (is_new) session->second = store::session_of(database_, worker);
  return session->second;
}

// A hello while a poll waits comes from a restart whose old connection lingers, or from a copy of the data
// folder. To tell which, the poll is answered and the newcomer asked to come back: only a living twin calls
// again meanwhile.
std::optional<Error> Coordinator::challenge(WorkerId worker, const std::string& session) {
  Poll& poll = polls_[worker];
  if (!poll.reply || session_of(worker) == session) return std::nullopt;
  if (poll.rival == session)
    return Error(Error::Kind::conflict, "another worker is at work with this one's credential");
  poll.rival = session;
  apply(scheduler_->on_hang_up(worker));
  return unavailable("this worker's last session has not ended");
}

void Coordinator::run_also(const Change& also) {
  try {
    if (also) also(database_);
  } catch (const Error& error) {
    throw store::Failure(error.what());  // The scheduler has changed, so it is too late to merely refuse.
  }
}

bool Coordinator::is_doomed(std::optional<JobId> prerequisite) {
  const auto state = prerequisite ? store::state_of(database_, *prerequisite) : std::nullopt;
  return state == JobState::failed || state == JobState::cancelled;
}

// Takes `reply` over, unless it refuses the request.
void Coordinator::take_sync(WorkerId worker, SyncRequest& request, SyncCallback& reply) {
  if (session_of(worker) != request.session) {
    throw Error(Error::Kind::conflict, "another worker has started with this one's credential");
  }
  Poll& poll = polls_[worker];
  if (request.sequence < poll.sequence) return send(reply, {});
  if (request.profile)
    store::save_hello(database_, worker, {.session = request.session, .profile = *request.profile});
  send(poll.reply, {});
  poll = {request.sequence, std::move(request.known_jobs), std::exchange(reply, {}), std::move(poll.rival),
          std::move(poll.relay)};

  scheduler::Call call{.holdings = std::move(request.holdings),
                       .leaving = request.leaving,
                       .withheld = std::move(request.withheld),
                       .profile = std::move(request.profile),
                       .time_left = request.time_left};
  for (Result& result : request.results) {
    const scheduler::Attempt* attempt = scheduler_->book().find_attempt(result.attempt);
    if (attempt != nullptr) vet_result(database_, attempt->pack, result);
    if (result.outcome == Outcome::returned)
      keep_checkpoint(worker, {result.attempt, result.products.files, result.runtime});
    scheduler::Report& report = call.reports.emplace_back(report_of(result));
    if (attempt != nullptr && scheduler_->book().job_of(*attempt).replicas() > 1)
      report.digest = digest_of(result);
  }
  apply(scheduler_->on_call(worker, call), request.results);
  if (poll.reply && !poll.relay.empty()) apply(scheduler_->on_hang_up(worker));
}

bool Coordinator::keep_checkpoint(WorkerId worker, const Checkpoint& checkpoint) {
  const scheduler::Attempt* attempt =
      checkpoint.files.empty() ? nullptr : scheduler_->book().find_attempt(checkpoint.attempt);
  return attempt != nullptr && attempt->worker == worker &&
         !scheduler_->book().job_of(*attempt).terms().is_planned() &&
         store::save_checkpoint(database_, *attempt, checkpoint);
}

void Coordinator::apply(const scheduler::Effects& effects, std::span<const Result> results) {
  try {
    store::write_records(database_, effects.records, results, last_attempt_);
    for (const scheduler::Answer& answer : effects.answers) {
      Poll& poll = polls_.at(answer.worker);
      send(poll.reply, fill_in(answer, poll.known_jobs));
    }
  } catch (const store::Failure&) {
    throw;
  } catch (const Error& error) {
    throw store::Failure(error.what());  // The scheduler has changed, so it is too late to merely refuse.
  }
  if (effects.records.empty()) return;
  commits_.at_end([this, news = Activity::News(effects.records, results)](const std::optional<Error>& error) {
    if (!error) activity_.note(news);
  });
  for (const scheduler::Record& record : effects.records) {
    if (const auto* worker = std::get_if<scheduler::WorkerRecord>(&record)) sessions_.erase(worker->id);
    const auto* job = std::get_if<scheduler::JobRecord>(&record);
    if (job == nullptr || !has_ended(job->state)) continue;
    while (auto watch = watches_.extract(job->id)) {
      commits_.at_end(
          [wake = std::move(watch.mapped().wake)](const std::optional<Error>& /*error*/) { wake(); });
    }
  }
}

SyncReply Coordinator::fill_in(const scheduler::Answer& answer, std::vector<JobId> known_jobs) {
  SyncReply reply{.receipts = answer.receipts,
                  .stop = answer.stop,
                  .recall = answer.recall,
                  .evict = answer.evict,
                  .freeze = answer.freeze,
                  .thaw = answer.thaw,
                  .relay = std::exchange(polls_.at(answer.worker).relay, {})};
  reply.leases = store::load_leases(database_, answer.leases);
  for (Lease& lease : reply.leases) {
    if (lease.plan) {
      lease.plan->workers = scheduler_->roster().machines();
      lease.plan->pool = scheduler_->roster().pool();
    }
    if (std::ranges::count(known_jobs, lease.job) > 0) continue;
    known_jobs.push_back(lease.job);
    reply.jobs.push_back(store::load_brief(database_, lease.job));
  }
  return reply;
}

// Uses up `callback`, if it is not used up already.
void Coordinator::send(SyncCallback& callback, SyncReply reply) {
  if (!callback) return;
  reply.poll_time = settings_.poll_time();
  commits_.at_end([callback = std::exchange(callback, {}),
                   reply = std::move(reply)](const std::optional<Error>& error) mutable {
    error ? callback(*error) : callback(std::move(reply));
  });
}

}  // namespace traygrid
