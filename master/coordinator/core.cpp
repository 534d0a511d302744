#include "master/coordinator/core.hpp"

#include <algorithm>

#include "master/coordinator/vetting.hpp"
#include "master/store/audit.hpp"
#include "master/store/blob_rows.hpp"
#include "master/store/checks.hpp"
#include "master/store/children.hpp"
#include "master/store/feeds.hpp"
#include "master/store/job_inputs.hpp"
#include "master/store/leases.hpp"
#include "master/store/records.hpp"
#include "master/store/renewals.hpp"
#include "master/store/retention.hpp"

namespace traygrid {
namespace {

constexpr std::chrono::seconds time_to_mend{3};
constexpr std::size_t most_lost_blobs_announced = 1000;

// Once the scheduler has changed, it is too late to merely refuse.
void without_refusal(const std::function<void()>& change) {
  if (const auto refusal = refusal_of(change)) throw store::Failure(refusal->what());
}

std::optional<JobId> first_without_success(store::Database& database, const std::vector<JobId>& jobs) {
  const auto found =
      std::ranges::find_if(jobs, [&](JobId job) { return store::did_not_succeed(database, job); });
  return found == jobs.end() ? std::nullopt : std::optional(*found);
}

// A job that takes results pack by pack can do without some of them.
void require_met_prerequisites(store::Database& database, JobId job) {
  std::vector<JobId> earlier;
  try {
    earlier = store::load_brief(database, job).after;
  } catch (const store::RecordDamage& damage) {
    throw conflict("{}: submit it again", damage.record().description());
  }
  for (const auto& [source, intake] : store::load_job_inputs(database, job)) {
    if (store::has_gone(database, source.job) && has_ended(*store::state_of(database, job)))
      throw conflict("job {} takes {}, which is deleted: submit both again", job, source.text());
    if (intake != store::Intake::pack_by_pack) earlier.push_back(source.job);
  }
  const auto after = first_without_success(database, earlier);
  if (!after) return;
  const char* way_out =
      store::state_of(database, *after) == JobState::failed && !store::is_deleted(database, *after)
          ? "retry that first"
          : "it is cancelled or deleted, so submit both again";
  throw conflict("job {} comes after job {}, which did not succeed: {}", job, *after, way_out);
}

}  // namespace

std::optional<Error> CoordinatorCore::transact(scheduler::Time now, std::vector<Request> batch,
                                               store::WallTime wall_time) {
  now_ = now;
  clocks_ = {now, wall_time};
  std::optional<Error> failure;
  std::vector<std::optional<Error>> refusals(batch.size());
  try {
    database_.begin();
    open_transaction();
    for (std::size_t i = 0; i < batch.size(); ++i) refusals[i] = refusal_of(batch[i].change);
    meter_->store_if_due();
    database_.commit();
    unrepaired_ = {};
  } catch (const std::exception& error) {
    database_.roll_back();
    meter_.reset();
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
                                                std::function<void()> wake, std::int64_t ended_packs) {
  const auto pending = std::make_shared<std::function<void()>>(std::move(wake));
  return {[this, job, patience, ended_packs, pending] {
            const scheduler::Job* watched = scheduler_->book().find_job(job);
            if (watched != nullptr && watched->counts().done + watched->counts().failed <= ended_packs)
              watches_.emplace(job, JobWatch{now_ + patience, ended_packs, std::exchange(*pending, {})});
          },
          [pending](const std::optional<Error>& /*error*/) {
            if (*pending) (*pending)();
          }};
}

JobId CoordinatorCore::submit(const store::NewJob& job, const std::optional<std::string>& blob_owner) {
  if (const auto repeated = store::find_repeated_job(database_, job)) return *repeated;
  require_blobs(database_, job.submission, blob_owner);
  for (const JobId after : job.submission.after) {
    if (!store::state_of(database_, after))
      throw bad_input("there is no job {} for this one to come after", after).in_field("after");
  }

  const scheduler::Terms terms = store::add_job(database_, job);
  if (job.submission.feed) open_feeds_[terms.id] = {*job.submission.feed, now_};
  store::audit(database_, {job.owner, "submit", fmt::format("job {}", terms.id), job.submission.name});
  const std::optional<JobId> failed = first_without_success(database_, terms.after);
  apply(job.submission.inherits ? scheduler_->on_job_retried(store::load_job(database_, terms.id), failed)
                                : scheduler_->on_job_submitted(terms, job.submission.indices(), failed));
  return terms.id;
}

void CoordinatorCore::add_packs(JobId job, const MorePacks& packs,
                                const std::optional<std::string>& blob_owner) {
  if (store::has_gone(database_, job)) throw not_found("there is no job {}", job);
  const scheduler::Job* unfinished = scheduler_->book().find_job(job);
  const auto ended = unfinished != nullptr ? std::nullopt : std::optional(store::load_job(database_, job));
  const PackCounts& counts = ended ? ended->record.packs : unfinished->counts();
  const std::int64_t count = std::ssize(packs.inputs);
  if (!(ended ? ended->terms : unfinished->terms()).execution.takes_turns)
    throw conflict("job {} takes no further packs: only a function's does", job);
  if (packs.first <= counts.total + 1 - count) return;
  if (counts.cancelled > 0) throw conflict("job {} was stopped, and takes no further packs", job);
  if (packs.first != counts.total + 1)
    throw conflict("job {} goes on with pack {}, not {}", job, counts.total + 1, packs.first);
  if (counts.total + count > IndexSet::max_size)
    throw bad_input("a job can have {} packs at most", IndexSet::max_size);
  for (const std::vector<File>& files : packs.inputs) {
    for (const File& file : files) require_blobs(database_, file, blob_owner);
  }
  store::add_packs(database_, job, packs);
  apply(scheduler_->on_packs_added(job, count, ended));
}

void CoordinatorCore::steer(const scheduler::Order& order, const Change& also, const Change& first) {
  if (first) first(database_);
  apply(scheduler_->on_order(order));
  without_refusal([&] { pass_on_to_children(order); });
  run_also(also);
}

void CoordinatorCore::retry(JobId job, const Change& also) {
  const std::optional<JobState> state = store::state_of(database_, job);
  if (!state || store::is_deleted(database_, job)) throw not_found("there is no job {}", job);
  if (state == JobState::done) return;
  if (state == JobState::cancelled) throw conflict("job {} was cancelled: submit it again", job);
  if (const auto parent = store::awaiting_parent(database_, job);
      parent && store::state_of(database_, *parent) == JobState::failed)
    return retry(*parent, also);
  require_met_prerequisites(database_, job);
  if (state == JobState::failed) store::renew_if_outdated(database_, job);
  const scheduler::Snapshot::Job reopened = store::reopen_failed_packs(database_, job);
  apply(scheduler_->on_job_retried(reopened));
  if (const auto child = reopened.terms.awaited_child) without_refusal([&] { retry_child(job, *child); });
  run_also(also);
}

void CoordinatorCore::rewrite(const std::function<bool(store::Database&)>& change) {
  meter_->store_all();  // The change may rename a user, or give them another group.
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
  announce(std::move(repairs));
}

void CoordinatorCore::announce(store::Repairs repairs) {
  at_end([this, repairs = std::move(repairs)](const std::optional<Error>& error) {
    if (error) return;
    for (const std::string& note : repairs.notes) warn_(note);
    for (const JobId job : repairs.changed_jobs) activity_.changes().note_change(job);
  });
}

void CoordinatorCore::open_transaction() {
  if (!unrepaired_.records.empty()) repair(unrepaired_);
  if (!scheduler_) load_scheduler();
  apply(scheduler_->on_time(now_));
  close_silent_feeds();
  std::erase_if(watches_, [&](const auto& entry) {
    if (entry.second.deadline <= now_) entry.second.wake();
    return entry.second.deadline <= now_;
  });
}

// Whoever waits for it is sent away, and asks again.
void CoordinatorCore::forget_scheduler() {
  if (meter_) meter_->store_all();
  meter_.reset();
  scheduler_.reset();
  setbacks_.clear();
  sessions_.clear();
  for (auto& [worker, poll] : polls_) {
    send(poll.reply, {});
    poll.knows_losses = false;
  }
  for (auto& [job, watch] : std::exchange(watches_, {}))
    at_end([wake = std::move(watch.wake)](const std::optional<Error>& /*error*/) { wake(); });
}

void CoordinatorCore::load_scheduler() {
  scheduler::Snapshot snapshot = store::load_snapshot(database_);
  store::resume_checks(database_, snapshot);
  snapshot.recent_use = store::recent_use(database_, clocks_.wall);
  lost_blobs_ = store::list_lost_blobs(database_, most_lost_blobs_announced);
  open_feeds_.clear();
  for (const auto& [job, terms] : store::list_open_feeds(database_)) open_feeds_[job] = {terms, now_};
  last_attempt_ = snapshot.last_attempt;
  scheduler_.emplace(settings_, snapshot, now_);
  meter_.emplace(database_, *scheduler_, clocks_);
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
    store_checks(effects.check_records, results);
    for (const scheduler::Answer& each : effects.answers) answer(each);
  });
  if (!effects.records.empty()) note_records(effects.records, results);
  without_refusal([&] { follow_families(effects.records); });
  for (const auto& tell_scheduler : std::exchange(setbacks_, {})) tell_scheduler();
}

// The scheduler is in the middle of an event, so it hears of a lease that cannot go out only afterwards.
bool CoordinatorCore::add_results_of_others(Lease& lease) {
  if (!scheduler_->book().job(lease.job).terms().takes_results || !lease.rivals.empty()) return true;
  if (const auto lack = refusal_of([&] { store::bind_shared_inputs(database_, lease.job); })) {
    setbacks_.emplace_back(
        [this, job = lease.job, error = *lack] { apply(scheduler_->on_job_doomed(job, error.what())); });
    return false;
  }
  const PackId pack{lease.job, lease.round, lease.index};
  std::vector<File> files;
  if (const auto lack = refusal_of([&] { files = store::inputs_of_pack(database_, pack); })) {
    Result result{.attempt = lease.attempt, .outcome = Outcome::refused, .error = lack->what()};
    if (lack->kind() == Error::Kind::unavailable)
      result = {.attempt = lease.attempt, .outcome = Outcome::returned, .begun = false};
    setbacks_.emplace_back([this, result] {
      apply(scheduler_->on_lease_withheld({result.attempt, result.outcome, result.begun}), {&result, 1});
    });
    return false;
  }
  store::claim_pack_inputs(database_, pack, files);
  std::ranges::move(files, std::back_inserter(lease.data.files));
  return true;
}

void CoordinatorCore::note_records(const std::vector<scheduler::Record>& records,
                                   std::span<const Result> results) {
  meter_->note(records, results);
  at_end([this, news = Activity::News(records, results)](const std::optional<Error>& error) {
    if (!error) activity_.note(news);
  });
  for (const scheduler::Record& record : records) {
    if (const auto* worker = std::get_if<scheduler::WorkerRecord>(&record)) sessions_.erase(worker->id);
    const auto* job = std::get_if<scheduler::JobRecord>(&record);
    if (job == nullptr) continue;
    for (auto [next, end] = watches_.equal_range(job->id); next != end;) {
      const auto watch = next++;
      if (!has_ended(job->state) && job->packs.done + job->packs.failed <= watch->second.ended_packs)
        continue;
      at_end([wake = std::move(watch->second.wake)](const std::optional<Error>& /*error*/) { wake(); });
      watches_.erase(watch);
    }
  }
}

}  // namespace traygrid
