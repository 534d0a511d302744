// How packs are seated, run and interrupted. The agent gives way to the owner, keeps within the owner's
// limits, and does not let a pack pay for a GPU that fails under it, or for the end of a cluster's job.

#include "common/protocol/execution.hpp"
#include "common/protocol/json.hpp"
#include "common/text/quantities.hpp"
#include "worker/agent/core/core.hpp"

namespace traygrid::agent {
namespace {

using namespace std::chrono_literals;

// The owner is promised the GPU's memory within three seconds.
constexpr auto grace_for_owner = 2500ms;
// A batch system signals all of a job's processes, one after the other. A pack that it reaches before the
// agent fails or, if it catches the signal, even seems to succeed.
constexpr auto spread_of_signals = 1s;
constexpr auto longest_saving = 10min;  // Most of it is for copying a large checkpoint.

bool still_works(const Hardware& hardware, const runner::Seat& seat) {
  return std::ranges::all_of(seat.gpus, [&](const std::string& card) {
    return std::ranges::any_of(hardware.paths, [&](const ComputePath& path) {
      return path.usable() && path.identity == card && seat.backend.value_or(path.backend) == path.backend;
    });
  });
}

}  // namespace

void Core::start_what_fits(Time now) {
  Resources free = resources_of(profile_.hardware);
  std::set<std::string> taken_gpus;
  const auto occupy = [&](const Pack& pack) {
    const Placement* placement = pack.placement();
    if (placement == nullptr) return;
    free.take(pack.lease().resources);
    taken_gpus.insert(placement->seat.gpus.begin(), placement->seat.gpus.end());
  };
  const auto wants_seat = [&](const Pack& pack) {
    if (const auto* queued = pack.as<Queued>()) return !queued->frozen && !winding_down_;
    return pack.is<Frozen>() && !pack.as<Frozen>()->by_master;
  };
  for (const auto& [attempt, pack] : packs_) occupy(pack);
  for (auto& [attempt, pack] : packs_) {
    if (wants_seat(pack) && free.covers(pack.lease().resources)) {
      seat(pack, taken_gpus);
      occupy(pack);
    }
    if (const auto* seated = pack.as<Seated>(); seated != nullptr && seated->inputs != InputState::awaited) {
      ports_.runners.start(job_of(pack), pack.lease(), seated->placement.seat,
                           seated->inputs == InputState::read_late);
      pack.become(Running{seated->placement, now, seated->inputs == InputState::read_late && !role_.planner});
    }
  }
}

// The pack stays as it is if too few cards are free.
void Core::seat(Pack& pack, const std::set<std::string>& taken_gpus) {
  KnownJob& job = jobs_.at(pack.lease().job);
  const std::optional<Dealing>& dealing = pack.lease().data.dealing;
  const auto shard =
      dealing && !dealing->shards.empty() ? std::optional(dealing->shards.front()) : std::nullopt;
  Hardware hardware = profile_.hardware;
  if (shard) prefer_gpus(hardware, job.gpus_of_shards[*shard]);
  std::optional<runner::Seat> seat =
      job.path_failures.choose_seat(hardware, taken_gpus, job.brief, pack.lease());
  if (!seat) seat = choose_seat(hardware, taken_gpus, job.brief, pack.lease());
  if (!seat) return;
  if (shard) job.gpus_of_shards[*shard] = seat->gpus;
  const Placement placement{*seat, conditions_.driver_changes};
  if (const auto* queued = pack.as<Queued>()) return pack.become(Seated{queued->inputs, placement});
  pack.become(Running{placement, pack.as<Frozen>()->started});
  ports_.runners.set_frozen(pack.attempt(), false);
}

// Whether the pack could run here, were it alone.
bool Core::fits(const Lease& lease) const {
  return resources_of(profile_.hardware).covers(lease.resources) &&
         choose_seat(profile_.hardware, {}, jobs_.at(lease.job).brief, lease);
}

void Core::on_conditions(Time now, Conditions conditions) {
  const bool drivers_changed = conditions.driver_changes != conditions_.driver_changes;
  conditions_ = std::move(conditions);
  if (leaves_by_) conditions_.withheld = {.paused = true, .reason = "it is stopping"};

  const std::string before = to_json(profile_);
  profile_.hardware = conditions_.offered;
  profile_.always_on = conditions_.always_on;
  profile_.release_key = conditions_.release_key;
  const bool changed = to_json(profile_) != before;
  if (changed) link_.announce(profile_);

  make_room(now);
  if (!conditions_.withheld && !changed && !drivers_changed) return;
  for (const JobId job : std::exchange(jobs_with_runners_, {})) ports_.runners.retire_idle_of(job);
  for (const auto& [attempt, pack] : packs_) {
    if (pack.is_unfinished()) jobs_with_runners_.insert(pack.lease().job);
  }
}

// The master comes to the same decisions, but the owner does not wait for it.
void Core::make_room(Time now) {
  Resources free = resources_of(profile_.hardware);
  for (auto& [attempt, pack] : packs_) {
    if (!pack.is<Queued, Seated, Running, Frozen>()) continue;
    const Resources& share = pack.lease().resources;
    const Placement* placement = pack.placement();
    const bool freezes = pack.has_runner() && execution_of(job_of(pack)).can_freeze && share.gpus == 0 &&
                         !conditions_.needs_room;
    const bool unseated =
        placement != nullptr && !(free.covers(share) && still_works(profile_.hardware, placement->seat));
    const bool must_stop = conditions_.stops_packs() || unseated || !fits(pack.lease());
    if (must_stop && freezes &&
        (conditions_.is_cooling || (conditions_.stops_packs() && fits(pack.lease())))) {
      freeze(pack, false);
    } else if (must_stop || (conditions_.withheld && !pack.has_runner())) {
      hand_back(now, pack, grace_for_owner);
    } else if (placement != nullptr) {
      free.take(share);
    }
  }
}

void Core::freeze(Pack& pack, bool by_master) {
  if (const auto* seated = pack.as<Seated>()) pack.become(Queued{seated->inputs});
  if (auto* queued = pack.as<Queued>()) queued->frozen |= by_master;
  if (const auto* running = pack.as<Running>()) {
    pack.become(Frozen{running->started});
    ports_.runners.set_frozen(pack.attempt(), true);
  }
  if (auto* frozen = pack.as<Frozen>()) frozen->by_master |= by_master;
}

bool Core::saves_state(const Pack& pack) const {
  return pack.has_runner() && !job_of(pack).checkpoint.empty();
}

void Core::hand_back(Time now, Pack& pack, std::chrono::milliseconds grace) {
  if (pack.is<SavingState>()) return;
  if (!saves_state(pack))
    return finish(now, pack, {.outcome = Outcome::returned, .begun = pack.has_runner()});
  const Placement* placement = pack.placement();
  pack.become(SavingState{placement != nullptr ? std::optional(*placement) : std::nullopt, now});
  ports_.runners.set_frozen(pack.attempt(), false);
  ports_.runners.dismiss(pack.attempt(), grace);
}

// A runner times a command itself, so as to keep its output; an app's pack can only be killed from outside.
void Core::enforce_timeouts(Time now) {
  for (auto& [attempt, pack] : packs_) {
    if (const auto* saving = pack.as<SavingState>();
        saving != nullptr && now - saving->since > longest_saving)
      finish(now, pack, {.outcome = Outcome::returned});
    const auto* running = pack.as<Running>();
    if (running == nullptr || role_.planner) continue;
    const JobBrief& job = job_of(pack);
    if (!job.timeout || now - running->started < *job.timeout) continue;
    const Execution execution = execution_of(job);
    if (execution.starts_programs) continue;
    const char* advice = execution.loads_plugin ? ": the plug-in hangs, or needs a longer --timeout" : "";
    finish(now, pack,
           {.error = "timed out after " + format_duration(*job.timeout) + advice,
            .backend = running->placement.seat.backend,
            .runtime = *job.timeout});
  }
}

void Core::on_checkpoint_refused(Time now, AttemptId attempt, const std::string& reason) {
  if (Pack* pack = find<Running, Frozen>(attempt))
    finish(now, *pack, {.error = "its checkpoint cannot be saved: " + reason});
}

void Core::on_result(Time now, Result result) {
  Pack* pack = find<Running, Frozen, SavingState>(result.attempt);
  if (pack == nullptr) return;
  if (pack->is<SavingState>() && result.outcome == Outcome::failed && !result.exit_code)
    result = {.attempt = result.attempt, .outcome = Outcome::returned};
  if (result.outcome == Outcome::done) {
    ports_.host.credit_pack(
        job_of(*pack), std::chrono::duration<double>(result.runtime).count() * pack->lease().resources.cpus);
  }
  if (const auto* running = pack->as<Running>())
    result.waited = running->awaits_inputs ? result.runtime : running->waited;
  if (conditions_.withheld) ports_.runners.retire_idle_of(pack->lease().job);
  ports_.network.cancel(pack->attempt());

  const bool failed = result.outcome == Outcome::failed;
  const bool lost_folders = failed && result.error == folders_removed;
  PendingVerdict pending{.awaits_input_check = !lost_folders && check_inputs(*pack, result)};
  if (const Placement* placement = pack->placement()) pending.placement = *placement;
  if (failed && !pending.placement.seat.gpus.empty()) pending.survey = ports_.host.request_survey();
  if (role_.pilot && (failed || result.exit_code)) pending.due = now + spread_of_signals;
  pending.result = std::move(result);
  pack->become(std::move(pending));
  lost_folders ? note_damage(now, *pack, folders_removed) : settle_verdict(now, *pack);
}

// A pilot that is leaving has been signalled, so a result that the signal may have shaped never counts.
void Core::settle_verdict(Time now, Pack& pack) {
  PendingVerdict& pending = *pack.as<PendingVerdict>();
  const bool was_signalled = leaves_by_ && pending.due != Time();
  if (pending.awaits_input_check || pending.survey > conditions_.survey || pending.due > now || was_signalled)
    return;
  const bool card_failed =
      pending.survey && (pending.placement.driver_changes != conditions_.driver_changes ||
                         !still_works(conditions_.present, pending.placement.seat));
  if (card_failed || (pending.survey && tries_another_path(pack, pending)))
    return replace_result(now, pack, {.outcome = Outcome::returned});
  if (pending.result.outcome == Outcome::done)
    jobs_.at(pack.lease().job).path_failures.note_success(pending.placement.seat);
  finish(now, pack, std::move(pending.result));
}

// A card may pass the survey's small test, and still fail an app's kernels. So an app's failure counts only
// on the last path that is left.
bool Core::tries_another_path(const Pack& pack, const PendingVerdict& failure) {
  const runner::Seat& seat = failure.placement.seat;
  if (!seat.backend) return false;
  KnownJob& job = jobs_.at(pack.lease().job);
  job.path_failures.note_failure(seat, pack.lease());
  if (!job.path_failures.choose_seat(profile_.hardware, {}, job.brief, pack.lease())) return false;
  ports_.host.log(
      log::Level::warning,
      fmt::format("a pack of job {} has failed under {}, so it goes back, and takes another path if it "
                  "comes again: {}",
                  job.brief.id, to_string(*seat.backend), failure.result.error));
  return true;
}

}  // namespace traygrid::agent
