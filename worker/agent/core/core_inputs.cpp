// How a pack's inputs, checkpoint, software and plug-in come to this machine, and what follows if they are
// damaged here.

#include "common/protocol/execution.hpp"
#include "worker/agent/core/core.hpp"

namespace traygrid::agent {
namespace {

// Damage that strikes one pack again and again is the pack's own doing, or that of a disk that is dying.
constexpr int max_times_damaged = 5;

}  // namespace

void Core::learn_job(const JobBrief& brief) {
  KnownJob& job = jobs_[brief.id];
  job.brief = brief;
  std::vector<File>& inputs = job.brief.inputs;
  const auto archive = std::ranges::find(inputs, brief.software, &File::name);
  if (archive != inputs.end() && !execution_of(brief).loads_plugin) {
    job.software = std::move(*archive);
    inputs.erase(archive);
  }
  for (Part& blob : blobs_of(inputs)) job.input_blobs.insert(std::move(blob.sha256));
}

Inputs Core::inputs_of(const Lease& lease) const {
  if (role_.planner) return {lease.job};
  const KnownJob& job = jobs_.at(lease.job);
  std::vector<Part> blobs = blobs_of(lease.data);
  std::ranges::move(blobs_of(lease.checkpoint), std::back_inserter(blobs));
  if (lease.data.input_blobs) {
    std::ranges::copy_if(*lease.data.input_blobs, std::back_inserter(blobs),
                         [&](const Part& blob) { return job.input_blobs.contains(blob.sha256); });
    const auto library = std::ranges::find(job.brief.inputs, job.brief.software, &File::name);
    if (library != job.brief.inputs.end()) std::ranges::copy(library->parts, std::back_inserter(blobs));
  } else if (!job.input_blobs.empty()) {
    std::ranges::move(blobs_of(job.brief.inputs), std::back_inserter(blobs));
  }
  return {lease.job, std::move(blobs), job.software};
}

void Core::fetch_inputs(Pack& pack) {
  InputState& state = pack.as<Queued>()->inputs;
  Inputs inputs = inputs_of(pack.lease());
  if (inputs.empty()) {
    state = role_.planner ? InputState::read_late : InputState::present;
    return;
  }
  if (execution_of(job_of(pack)).reads_late && ports_.inputs.lacks_most_of(inputs.blobs))
    state = InputState::read_late;
  ports_.inputs.fetch(pack.attempt(), std::move(inputs));
}

void Core::on_inputs_ready(Time now, AttemptId attempt) {
  if (Pack* pack = find<Running>(attempt)) {
    Running& running = *pack->as<Running>();
    running.awaits_inputs = false;
    running.waited = std::chrono::floor<std::chrono::milliseconds>(now - running.started);
  }
  if (Pack* pack = find<Queued>(attempt)) pack->as<Queued>()->inputs = InputState::present;
  if (Pack* pack = find<Seated>(attempt)) pack->as<Seated>()->inputs = InputState::present;
}

// A pack that has ended meanwhile did not need what is missing.
void Core::on_inputs_failed(Time now, AttemptId attempt, std::string error, std::string lost_blob) {
  if (Pack* pack = find<Queued, Seated, Running, Frozen>(attempt))
    finish(now, *pack, {.error = std::move(error), .lost_blob = std::move(lost_blob)});
}

// Returns whether a check has begun. A command's runner hashes the blobs as it copies them, so they are in
// question only if it has failed before the program could end.
bool Core::check_inputs(const Pack& pack, const Result& result) {
  const bool has_failed = result.outcome == Outcome::failed || result.outcome == Outcome::refused;
  const bool blobs_matter = !execution_of(job_of(pack)).copies_inputs || (has_failed && !result.exit_code);
  const JobId job = pack.lease().job;
  if (role_.planner || !result.lost_blob.empty()) return false;
  Inputs inputs = blobs_matter ? inputs_of(pack.lease()) : Inputs{job, {}, jobs_.at(job).software};
  if (inputs.empty()) return false;
  ports_.inputs.check(pack.attempt(), std::move(inputs), has_failed);
  return true;
}

void Core::on_inputs_checked(Time now, AttemptId attempt, bool sound) {
  Pack* pack = find<PendingVerdict>(attempt);
  if (pack == nullptr) return;
  if (!sound) return note_damage(now, *pack, "the pack's inputs or software were damaged on the worker");
  pack->as<PendingVerdict>()->awaits_input_check = false;
  settle_verdict(now, *pack);
}

void Core::note_damage(Time now, Pack& pack, std::string_view damage) {
  const Lease& lease = pack.lease();
  if (++jobs_.at(lease.job).times_damaged[{lease.job, lease.round, lease.index}] < max_times_damaged) {
    ports_.host.log(log::Level::warning,
                    fmt::format("{}, so pack {} of job {} goes back", damage, lease.index, lease.job));
    return replace_result(now, pack, {.outcome = Outcome::returned});
  }
  replace_result(now, pack,
                 {.error = fmt::format("{}, again and again: the program must not change them, or else the "
                                       "worker's disk is failing",
                                       damage)});
}

}  // namespace traygrid::agent
