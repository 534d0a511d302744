// The coordinator's conversations with workers: their sessions, their results, and the answers to their
// syncs.
#include <algorithm>

#include "master/coordinator/core.hpp"
#include "master/coordinator/reporting.hpp"
#include "master/coordinator/vetting.hpp"
#include "master/scheduler/pool_view.hpp"
#include "master/store/accounts.hpp"
#include "master/store/checkpoints.hpp"
#include "master/store/leases.hpp"
#include "master/store/renewals.hpp"

namespace traygrid {

void CoordinatorCore::hello(WorkerId worker, const Hello& hello) {
  const bool planner = store::is_planner(database_, worker);
  if (planner) {
    store::save_apps(database_, hello.descriptions);
    if (!store::renew_outdated_jobs(database_).empty()) {
      forget_scheduler();
      load_scheduler();
    }
  } else {
    challenge(worker, hello.session);
  }
  store::save_hello(database_, worker, hello);
  sessions_[worker] = hello.session;
  send(polls_[worker].reply, {});
  polls_.erase(worker);
  apply(scheduler_->on_hello(worker, {hello.profile, planner}, hello.kept));
}

CoordinatorCore::Request CoordinatorCore::sync(WorkerId worker, SyncRequest request, SyncCallback reply) {
  const auto call =
      std::make_shared<std::pair<SyncRequest, SyncCallback>>(std::move(request), std::move(reply));
  return {[this, worker, call] { take_sync(worker, call->first, call->second); },
          [call](const std::optional<Error>& error) {
            if (error && call->second) call->second(*error);
          }};
}

void CoordinatorCore::hang_up(WorkerId worker, std::int64_t sequence) {
  const Poll& poll = polls_[worker];
  if (poll.reply && poll.sequence == sequence) apply(scheduler_->on_hang_up(worker));
}

bool CoordinatorCore::save_checkpoint(WorkerId worker, const Checkpoint& checkpoint) {
  const scheduler::Attempt* attempt = scheduler_->book().find_attempt(checkpoint.attempt);
  if (attempt != nullptr) check_checkpoint(database_, *attempt, checkpoint);
  return keep_checkpoint(worker, checkpoint);
}

void CoordinatorCore::ask_to_relay(WorkerId worker, AttemptId attempt) {
  Poll& poll = polls_[worker];
  if (std::ranges::count(poll.relay, attempt) == 0) poll.relay.push_back(attempt);
  if (poll.reply) apply(scheduler_->on_hang_up(worker));
}

const std::optional<std::string>& CoordinatorCore::session_of(WorkerId worker) {
  const auto [session, is_new] = sessions_.try_emplace(worker);
  if (is_new) session->second = store::session_of(database_, worker);
  return session->second;
}

// A hello while a poll waits comes from a restart whose old connection lingers, or from a copy of the data
// folder. To tell which, the poll is answered and the newcomer asked to come back: only a living twin calls
// again meanwhile.
void CoordinatorCore::challenge(WorkerId worker, const std::string& session) {
  Poll& poll = polls_[worker];
  if (!poll.reply || session_of(worker) == session) return;
  if (poll.rival == session) throw conflict("another worker is at work with this one's credential");
  poll.rival = session;
  apply(scheduler_->on_hang_up(worker));
  throw unavailable("this worker's last session has not ended");
}

// A restored database has no sessions, for its workers may have restarted since the backup. So the first that
// calls is taken to be the worker itself.
void CoordinatorCore::require_session(WorkerId worker, const std::string& session) {
  if (!session_of(worker) && scheduler_->roster().all().contains(worker)) {
    store::save_hello(database_, worker,
                      {.session = session, .profile = scheduler_->roster().at(worker).offer.profile});
    sessions_[worker] = session;
    polls_[worker].wants_profile = true;
  }
  if (session_of(worker) != session) throw conflict("another worker has started with this one's credential");
}

// Takes `reply` over, unless it refuses the request.
void CoordinatorCore::take_sync(WorkerId worker, SyncRequest& request, SyncCallback& reply) {
  require_session(worker, request.session);
  Poll& poll = polls_[worker];
  if (request.sequence < poll.sequence) return send(reply, {});
  if (request.profile) {
    store::save_hello(database_, worker, {.session = request.session, .profile = *request.profile});
    poll.wants_profile = false;
  }
  send(poll.reply, {});
  poll.sequence = request.sequence;
  poll.known_jobs = std::move(request.known_jobs);
  poll.reply = std::exchange(reply, {});
  poll.incomplete.clear();

  scheduler::Call call{.holdings = std::move(request.holdings),
                       .leaving = request.leaving,
                       .withheld = std::move(request.withheld),
                       .profile = std::move(request.profile),
                       .time_left = request.time_left,
                       .traffic = request.traffic};
  for (Result& result : request.results) {
    if (auto report = take_result(worker, result)) {
      call.reports.push_back(std::move(*report));
    } else {
      poll.incomplete.push_back(result.attempt);
      call.holdings.uploading.push_back(result.attempt);
    }
  }
  apply(scheduler_->on_call(worker, call), request.results);
  if (poll.reply && has_own_news(poll)) apply(scheduler_->on_hang_up(worker));
}

// Nothing if the worker must first upload the result's blobs again.
std::optional<scheduler::Report> CoordinatorCore::take_result(WorkerId worker, Result& result) {
  const scheduler::CheckLease* check = scheduler_->checks().lease_of(worker);
  if (check != nullptr && check->attempt == result.attempt) return take_check_result(*check, result);
  const scheduler::Attempt* attempt = scheduler_->book().find_attempt(result.attempt);
  if (attempt == nullptr || attempt->worker != worker) return scheduler::Report{.attempt = result.attempt};
  if (!vet_result(database_, *attempt, result)) return std::nullopt;
  const scheduler::Job& job = scheduler_->book().job_of(*attempt);
  if (result.plan && result.plan->result_bytes > 0 && storage_)
    refuse_unless_it_fits(database_, job.terms().owner, storage_(), result);
  if (!result.lost_blob.empty()) judge_loss(database_, *attempt, job.terms(), now_ < mending_until_, result);
  if (result.outcome == Outcome::returned)
    keep_checkpoint(worker, {result.attempt, result.products.files, result.runtime});
  const bool may_be_checked = !job.is_planning() && scheduler::may_be_checked(job.terms());
  return report_of(database_, *attempt, result, job.replicas() > 1 || may_be_checked);
}

bool CoordinatorCore::keep_checkpoint(WorkerId worker, const Checkpoint& checkpoint) {
  const scheduler::Attempt* attempt =
      checkpoint.files.empty() ? nullptr : scheduler_->book().find_attempt(checkpoint.attempt);
  const bool is_saved = attempt != nullptr && attempt->worker == worker &&
                        !scheduler_->book().job_of(*attempt).terms().execution.has_rounds() &&
                        store::save_checkpoint(database_, *attempt, checkpoint);
  if (is_saved) meter_->note_checkpoint(checkpoint.attempt, checkpoint.runtime);
  return is_saved;
}

bool CoordinatorCore::has_own_news(const Poll& poll) const {
  return !poll.relay.empty() || !poll.incomplete.empty() || poll.wants_profile ||
         (!poll.knows_losses && !lost_blobs_.empty());
}

void CoordinatorCore::answer(const scheduler::Answer& answer) {
  Poll& poll = polls_.at(answer.worker);
  SyncReply reply{.receipts = answer.receipts,
                  .stop = answer.stop,
                  .recall = answer.recall,
                  .evict = answer.evict,
                  .freeze = answer.freeze,
                  .thaw = answer.thaw,
                  .relay = std::exchange(poll.relay, {}),
                  .wants_profile = std::exchange(poll.wants_profile, false)};
  for (const AttemptId attempt : std::exchange(poll.incomplete, {}))
    reply.receipts.push_back({attempt, Verdict::incomplete});
  if (!std::exchange(poll.knows_losses, true)) reply.lost_blobs = lost_blobs_;

  for (Lease& loaded : store::load_leases(database_, answer.leases)) {
    if (!add_results_of_others(loaded)) continue;
    Lease& lease = reply.leases.emplace_back(std::move(loaded));
    if (lease.plan) {
      const scheduler::Job& job = scheduler_->book().job(lease.job);
      describe_pool(scheduler_->book(), scheduler_->roster(), job, *lease.plan);
      if (job.replicas() > 1) store::use_first_pool(database_, lease);
    }
  }
  if (auto check = answer.check ? load_check(*answer.check) : std::nullopt)
    reply.leases.push_back(std::move(*check));
  for (const Lease& lease : reply.leases) {
    if (std::ranges::count(poll.known_jobs, lease.job) > 0) continue;
    poll.known_jobs.push_back(lease.job);
    reply.jobs.push_back(store::load_brief(database_, lease.job));
  }
  send(poll.reply, std::move(reply));
}

// Uses up `callback`, if it is not used up already.
void CoordinatorCore::send(SyncCallback& callback, SyncReply reply) {
  if (!callback) return;
  reply.poll_time = settings_.poll_time();
  at_end([callback = std::exchange(callback, {}),
          reply = std::move(reply)](const std::optional<Error>& error) mutable {
    error ? callback(*error) : callback(std::move(reply));
  });
}

}  // namespace traygrid
