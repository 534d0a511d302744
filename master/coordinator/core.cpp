#include "master/coordinator/core.hpp"

#include <algorithm>

#include "master/coordinator/vetting.hpp"
#include "master/store/audit.hpp"
#include "master/store/blob_rows.hpp"
#include "master/store/leases.hpp"
#include "master/store/records.hpp"
#include "master/store/renewals.hpp"
#include "master/store/retention.hpp"

namespace traygrid {
namespace {

constexpr std::chrono::seconds time_to_mend{3};
constexpr std::size_t most_lost_blobs_announced = 1000;

std::optional<Error> refusal_of(const std::function<void()>& change) {
  try {
    change();
    return std::nullopt;
  } catch (const store::Failure&) {
    throw;
  } catch (const Error& refusal) {
    return refusal;
  }
}

// Once the scheduler has changed, it is too late to merely refuse.
void without_refusal(const std::function<void()>& change) {
  if (const auto refusal = refusal_of(change)) throw store::Failure(refusal->what());
}

Error conflict(const std::string& message) { return {Error::Kind::conflict, message}; }

void require_met_prerequisite(store::Database& database, JobId job) {
  std::optional<JobId> after;
  try {
    after = store::load_brief(database, job).after;
  } catch (const store::RecordDamage& damage) {
    throw conflict(damage.record().description() + ": submit it again");
  }
  if (!after || !store::did_not_succeed(database, *after)) return;
  const char* way_out =
      store::state_of(database, *after) == JobState::failed && !store::is_deleted(database, *after)
          ? "retry that first"
          : "it is cancelled or deleted, so submit both again";
  throw conflict(fmt::format("job {} comes after job {}, which did not succeed: {}", job, *after, way_out));
}

}  // namespace

std::optional<Error> CoordinatorCore::transact(scheduler::Time now, std::vector<Request> batch) {
  now_ = now;
  std::optional<Error> failure;
  std::vector<std::optional<Error>> refusals(batch.size());
  try {
    database_.begin();
    open_transaction();
    for (std::size_t i = 0; i < batch.size(); ++i) refusals[i] = refusal_of(batch[i].change);
    database_.commit();
    unrepaired_ = {};
  } catch (const std::exception& error) {
    database_.roll_back();
    forget_scheduler();
    const auto* damage = dynamic_cast<const store::RecordDamage*>(&error);
    if (damage != nullptr && std::ranges::count(unrepaired_.records, damage->record()) == 0)
      unrepaired_.records.push_back(damage->record());
    failure = dynamic_cast<const store::InDoubt*>(&error) != nullptr
                  ? unavailable("{}; the change may have been stored, so repeat it or look", error.what())
                  : unavailable("{}; nothing was changed, so try again", error.what());
  }

  for (const Completion& done : std::exchange(completions_, {})) done(failure);
  // Even a refusal has waited for the commit, for it may rest on an earlier change in the batch.
  for (std::size_t i = 0; i < batch.size(); ++i) {
    if (batch[i].done) batch[i].done(failure ? failure : refusals[i]);
  }
  return failure;
}

CoordinatorCore::Request CoordinatorCore::watch(JobId job, scheduler::Time patience,
                                                std::function<void()> wake) {
  const auto pending = std::make_shared<std::function<void()>>(std::move(wake));
  return {[this, job, patience, pending] {
            if (scheduler_->book().find_job(job) != nullptr)
              watches_.emplace(job, JobWatch{now_ + patience, std::exchange(*pending, {})});
          },
          [pending](const std::optional<Error>& /*error*/) {
            if (*pending) (*pending)();
          }};
}

JobId CoordinatorCore::submit(const store::NewJob& job, const std::optional<std::string>& blob_owner) {
  if (const auto repeated = store::find_repeated_job(database_, job)) return *repeated;
  require_blobs(database_, job.submission, blob_owner);
  const std::optional<JobId> after = job.submission.after;
  if (after && !store::state_of(database_, *after))
    throw bad_input("there is no job {} for this one to come after", *after).in_field("after");

  const scheduler::Terms terms = store::add_job(database_, job);
  store::audit(database_, {job.owner, "submit", fmt::format("job {}", terms.id), job.submission.name});
  const bool doomed = after && store::did_not_succeed(database_, *after);
  apply(scheduler_->on_job_submitted(terms, job.submission.indices(), doomed));
  return terms.id;
}

void CoordinatorCore::steer(const scheduler::Order& order, const Change& also, const Change& first) {
  if (first) first(database_);
  apply(scheduler_->on_order(order));
  run_also(also);
}

void CoordinatorCore::retry(JobId job, const Change& also) {
  const std::optional<JobState> state = store::state_of(database_, job);
  if (!state || store::is_deleted(database_, job)) throw not_found("there is no job {}", job);
  if (state == JobState::done) return;
  if (state == JobState::cancelled) throw conflict(fmt::format("job {} was cancelled: submit it again", job));
  require_met_prerequisite(database_, job);
  if (state == JobState::failed) store::renew_if_outdated(database_, job);
  apply(scheduler_->on_job_retried(store::reopen_failed_packs(database_, job)));
  run_also(also);
}

void CoordinatorCore::rewrite(const std::function<bool(store::Database&)>& change) {
  if (!change(database_)) return;
  forget_scheduler();
  load_scheduler();
}

// Damage is rare, so the store alone is set right, and the scheduler starts afresh from it.
void CoordinatorCore::repair(const store::Damage& damage) {
  store::Repairs repairs;
  without_refusal([&] { repairs = store::repair(database_, damage); });
  if (repairs.notes.empty()) return;
  if (repairs.has_new_losses) mending_until_ = now_ + time_to_mend;
  forget_scheduler();
  load_scheduler();
  for (const auto& [job, error] : repairs.doomed_jobs) apply(scheduler_->on_job_doomed(job, error));
  at_end([this, repairs](const std::optional<Error>& error) {
    if (error) return;
    for (const std::string& note : repairs.notes) warn_(note);
    for (const JobId job : repairs.changed_jobs) activity_.changes().note_change(job);
  });
}

void CoordinatorCore::open_transaction() {
  if (!unrepaired_.records.empty()) repair(unrepaired_);
  if (!scheduler_) load_scheduler();
  apply(scheduler_->on_time(now_));
  std::erase_if(watches_, [&](const auto& entry) {
    if (entry.second.deadline <= now_) entry.second.wake();
    return entry.second.deadline <= now_;
  });
}

// Whoever waits for it is sent away, and asks again.
void CoordinatorCore::forget_scheduler() {
  scheduler_.reset();
  sessions_.clear();
  for (auto& [worker, poll] : polls_) {
    send(poll.reply, {});
    poll.knows_losses = false;
  }
  for (auto& [job, watch] : std::exchange(watches_, {}))
    at_end([wake = std::move(watch.wake)](const std::optional<Error>& /*error*/) { wake(); });
}

void CoordinatorCore::load_scheduler() {
  const scheduler::Snapshot snapshot = store::load_snapshot(database_);
  lost_blobs_ = store::list_lost_blobs(database_, most_lost_blobs_announced);
  last_attempt_ = snapshot.last_attempt;
  scheduler_.emplace(settings_, snapshot, now_);
  for (const scheduler::Snapshot::Job& job : snapshot.jobs) {
    const store::DamagedRecord brief{store::DamagedRecord::Kind::brief, job.terms.id};
    if (store::is_still_damaged(database_, brief))
      apply(scheduler_->on_job_doomed(brief.job, store::fatal_error_of(brief)));
  }
}

void CoordinatorCore::run_also(const Change& also) {
  if (also) without_refusal([&] { also(database_); });
}

void CoordinatorCore::apply(const scheduler::Effects& effects, std::span<const Result> results) {
  without_refusal([&] {
    store::write_records(database_, effects.records, results, last_attempt_);
    for (const scheduler::Answer& each : effects.answers) answer(each);
  });
  if (!effects.records.empty()) note_records(effects.records, results);
}

void CoordinatorCore::note_records(const std::vector<scheduler::Record>& records,
                                   std::span<const Result> results) {
  at_end([this, news = Activity::News(records, results)](const std::optional<Error>& error) {
    if (!error) activity_.note(news);
  });
  for (const scheduler::Record& record : records) {
    if (const auto* worker = std::get_if<scheduler::WorkerRecord>(&record)) sessions_.erase(worker->id);
    const auto* job = std::get_if<scheduler::JobRecord>(&record);
    if (job == nullptr || !has_ended(job->state)) continue;
    while (auto watch = watches_.extract(job->id))
      at_end([wake = std::move(watch.mapped().wake)](const std::optional<Error>& /*error*/) { wake(); });
  }
}

}  // namespace traygrid
