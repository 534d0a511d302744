// How the agent follows its site: it gives way to the owner, keeps within the owner's limits, and does not
// let a pack pay for a GPU that fails under it, or for the end of a cluster's job.

#include <algorithm>

#include "worker/agent/agent.hpp"
#include "worker/agent/seating.hpp"

namespace traygrid::agent {
namespace {

// The owner is promised the GPU's memory within three seconds.
constexpr std::chrono::milliseconds grace_for_owner{2500};
// A batch system signals all of a job's processes, one after the other. A pack that it reaches before the
// agent fails or, if it catches the signal, even seems to succeed.
constexpr std::chrono::seconds spread_of_signals{1};

bool still_works(const Hardware& hardware, const runner::Seat& seat) {
  return std::ranges::all_of(seat.gpus, [&](const std::string& card) {
    return std::ranges::any_of(hardware.paths, [&](const ComputePath& path) {
      return path.usable() && path.identity == card && seat.backend.value_or(path.backend) == path.backend;
    });
  });
}

}  // namespace

void Agent::heed_site() {
  const int upheavals = view_.upheavals;
  ruling_ = site_.steward().ruling();
  if (leaving_) ruling_.withheld = {.paused = true, .reason = "it is stopping"};
  view_ = site_.watch().view();
  settings_.memory_bytes = ruling_.limits.memory_bytes;
  settings_.disk_reserve_bytes = ruling_.limits.disk_reserve_bytes;

  const std::string before = to_json(hello_.profile);
  hello_.profile.hardware = idle::within(ruling_.limits, view_.hardware);
  hello_.profile.always_on = ruling_.limits.always_on;
  const bool changed = to_json(hello_.profile) != before;
  if (changed) link_.announce(hello_.profile);

  settle_doubts();
  make_room();
  if (ruling_.withheld || changed || view_.upheavals != upheavals) {
    for (const JobId job : std::exchange(jobs_with_runners_, {})) runners_.retire_idle_of(job);
    for (const auto& [attempt, pack] : held_) jobs_with_runners_.insert(pack.lease.job);
  }
}

// Whether the pack could run here, were it alone.
bool Agent::fits(const Lease& lease) const {
  const Hardware& hardware = hello_.profile.hardware;
  return resources_of(hardware).covers(lease.resources) &&
         choose_seat(hardware, {}, jobs_.at(lease.job).brief, lease);
}

// The master comes to the same decisions, but the owner does not wait for it.
void Agent::make_room() {
  const Hardware& hardware = hello_.profile.hardware;
  Resources free = resources_of(hardware);
  for (auto next = held_.begin(); next != held_.end();) {
    auto& [attempt, pack] = *next++;
    if (pack.dismissed) continue;
    const Resources& share = pack.lease.resources;
    const bool freezes =
        pack.started && jobs_.at(pack.lease.job).brief.is_command() && share.gpus == 0 && !ruling_.needs_room;
    const bool unseated = pack.seat && !(free.covers(share) && still_works(hardware, *pack.seat));
    if (!fits(pack.lease) || (ruling_.withheld ? !freezes : unseated)) {
      hand_back(pack, grace_for_owner);
    } else if (ruling_.withheld) {
      pack.seat.reset();
      runners_.set_frozen(attempt, true);
    } else if (pack.seat) {
      free.take(share);
    }
  }
}

bool Agent::saves_state(const Held& pack) const {
  return pack.started && !jobs_.at(pack.lease.job).brief.checkpoint.empty();
}

void Agent::hand_back(Held& pack, std::chrono::milliseconds grace) {
  if (pack.dismissed) return;
  if (const AttemptId attempt = pack.lease.attempt; saves_state(pack)) {
    pack.dismissed = TaskQueue::Clock::now();
    runners_.set_frozen(attempt, false);
    return runners_.tell(attempt, {.dismissal = runner::Dismissal{attempt, grace}});
  }

  runners_.stop(pack.lease.attempt);
  finish({.attempt = pack.lease.attempt, .outcome = Outcome::returned, .begun = pack.started.has_value()});
}

void Agent::take_result(Result result) {
  const Held& pack = held_.at(result.attempt);
  if (pack.dismissed && result.outcome == Outcome::failed && !result.exit_code)
    result = {.attempt = result.attempt, .outcome = Outcome::returned};

  if (result.outcome == Outcome::done)
    site_.steward().credit_pack(std::chrono::duration<double>(result.runtime).count() *
                                pack.lease.resources.cpus);
  if (ruling_.withheld) runners_.retire_idle_of(pack.lease.job);
  const bool failed = result.outcome == Outcome::failed;
  const bool failed_on_gpu = failed && pack.seat && !pack.seat->gpus.empty();
  const bool may_be_signalled = settings_.pilot && (failed || result.exit_code);
  if (!failed_on_gpu && !may_be_signalled) return finish(std::move(result));

  const AttemptId attempt = result.attempt;
  Doubt& doubt = doubts_[attempt] = {std::move(result), pack.seat.value_or(runner::Seat()), pack.upheavals};
  if (failed_on_gpu) doubt.survey = site_.watch().request_survey();
  if (may_be_signalled) doubt.due = TaskQueue::Clock::now() + spread_of_signals;
  held_.extract(attempt).mapped().stop.request_stop();
}

void Agent::settle_doubts() {
  if (leaving_ && settings_.pilot) return;
  const auto now = TaskQueue::Clock::now();
  for (auto next = doubts_.begin(); next != doubts_.end();) {
    const auto& [attempt, doubt] = *next;
    if (doubt.survey > view_.survey || doubt.due > now) {
      ++next;
      continue;
    }
    const bool blameless =
        doubt.survey && (doubt.upheavals != view_.upheavals || !still_works(view_.hardware, doubt.seat));
    if (blameless) outbox_.remove(attempt);
    outbox_.add(blameless ? Result{.attempt = attempt, .outcome = Outcome::returned} : doubt.result);
    next = doubts_.erase(next);
  }
}

void Agent::report_activity() {
  activity_.connected = link_.is_in_touch();
  activity_.has_gpus = !view_.hardware.gpus.empty();
  activity_.jobs.clear();
  for (const auto& [attempt, pack] : held_) {
    if (!pack.seat || std::ranges::count(activity_.jobs, pack.lease.job.value, &idle::RunningJob::id) > 0)
      continue;
    const JobBrief& job = jobs_.at(pack.lease.job).brief;
    activity_.jobs.push_back({job.id.value, job.name.empty() ? job.app : job.name, job.owner});
  }
  site_.steward().report(activity_);
  if (settings_.pilot)
    site_.tenure().note_activity(!activity_.jobs.empty() || !doubts_.empty(), !outbox_.attempts().empty());
}

}  // namespace traygrid::agent
