#include "tests/master/scenario.hpp"

#include <algorithm>
#include <utility>

#include "master/scheduler/explain.hpp"

namespace traygrid::scheduler {

WorkerId Scenario::add_worker(int cpus, std::uint64_t memory_bytes) {
  const WorkerId id{std::ssize(machines_) + 1};
  machines_[id];
  const Hardware hardware{.cpus = cpus, .memory_bytes = memory_bytes, .paths = {{}}};
  absorb(scheduler_.on_hello(
      id, {{.name = fmt::format("w{}", id), .hardware = hardware, .apps = {{"app", 1}}}}, {}));
  call(id);
  return id;
}

WorkerId Scenario::add_planner() {
  const WorkerId id{std::ssize(machines_) + 1};
  machines_[id];
  absorb(scheduler_.on_hello(id, {{.name = "planner", .hardware = {.cpus = 1}}, true}, {}));
  call(id);
  return id;
}

WorkerId Scenario::add_pilot(Time term) {
  const WorkerId id{std::ssize(machines_) + 1};
  machines_[id].leaves_at = now_ + term;
  absorb(scheduler_.on_hello(id, {{.name = fmt::format("w{}", id), .pilot = Pilot{"pilots", term}}}, {}));
  call(id);
  return id;
}

JobId Scenario::submit(std::int64_t packs, Terms terms) {
  terms.id = {std::ssize(jobs_) + 1};
  terms.app = "command";
  if (terms.owner.empty()) terms.owner = "ada";
  absorb(scheduler_.on_job_submitted(terms, IndexSet::one_to(packs)));
  return terms.id;
}

JobId Scenario::submit_app(std::optional<std::vector<Backend>> plugin_backends) {
  const JobId id{std::ssize(jobs_) + 1};
  Execution execution = execution_of({.app = "app", .software = plugin_backends ? "library" : ""});
  if (plugin_backends) execution.backends = std::move(*plugin_backends);
  absorb(scheduler_.on_job_submitted(
      {.id = id, .owner = "ada", .app = "app", .retries = 1, .execution = execution}, {}));
  return id;
}

void Scenario::wait(Time time) {
  for (const Time end = now_ + time; now_ < end;)
    absorb(scheduler_.on_time(now_ += std::min(Time(1000), end - now_)));
}

void Scenario::rouse(WorkerId worker) {
  machines_.at(worker).silent = false;
  call(worker);
}

void Scenario::withhold(WorkerId worker, std::optional<Withholding> withheld) {
  machines_.at(worker).withheld = std::move(withheld);
  call(worker);
}

void Scenario::change_profile(WorkerId worker, const std::function<void(WorkerProfile&)>& change) {
  change(machines_.at(worker).new_profile.emplace(scheduler_.roster().at(worker).offer.profile));
  call(worker);
}

void Scenario::transfer(WorkerId worker, std::uint64_t bytes, double seconds) {
  Traffic& traffic = machines_.at(worker).traffic;
  traffic = {traffic.bytes + bytes, traffic.seconds + seconds};
  call(worker);
}

void Scenario::begin_upload(WorkerId worker) {
  machines_.at(worker).held.at(running_on(worker).value()).phase = Phase::uploading;
  call(worker);
}

void Scenario::finish(WorkerId worker, Outcome outcome, Time runtime, std::string digest) {
  finish(worker, Report{.outcome = outcome, .runtime = runtime, .digest = std::move(digest)});
}

void Scenario::finish(WorkerId worker, Report report) {
  auto& held = machines_.at(worker).held;
  report.attempt = running_on(worker).value();
  held.erase(report.attempt);
  const auto next =
      std::ranges::find(held, Phase::queued, [](const auto& each) { return each.second.phase; });
  if (next != held.end()) next->second.phase = Phase::running;
  call(worker, {std::move(report)});
}

std::string Scenario::holds(WorkerId worker) const {
  std::string text;
  for (const auto& [id, attempt] : machines_.at(worker).held) {
    text += fmt::format("{}{}.{}{}{}", text.empty() ? "" : " ", attempt.pack.job, attempt.pack.index,
                        attempt.phase == Phase::queued ? "q" : "", attempt.is_frozen() ? "f" : "");
  }
  return text;
}

std::optional<AttemptId> Scenario::running_on(WorkerId worker) const {
  for (const auto& [id, attempt] : machines_.at(worker).held) {
    if (attempt.is_running()) return id;
  }
  return std::nullopt;
}

WorkerState Scenario::state(WorkerId worker) const {
  return describe(scheduler_, scheduler_.roster().at(worker)).state;
}

std::string Scenario::why(JobId id) const { return explain(scheduler_, scheduler_.book().job(id)).reason; }

void Scenario::call(WorkerId worker, std::vector<Report> reports) {
  if (machines_.at(worker).silent || !scheduler_.roster().all().contains(worker)) return;
  Call call{.reports = std::move(reports),
            .withheld = machines_.at(worker).withheld,
            .profile = std::exchange(machines_.at(worker).new_profile, std::nullopt),
            .traffic = machines_.at(worker).traffic};
  if (const auto end = machines_.at(worker).leaves_at) call.time_left = std::max(*end - now_, Time{});
  for (const auto& [id, attempt] : machines_.at(worker).held) {
    auto& begun = attempt.phase == Phase::uploading ? call.holdings.uploading : call.holdings.running;
    auto& unfrozen = attempt.phase == Phase::queued ? call.holdings.queued : begun;
    (attempt.is_frozen() ? call.holdings.frozen : unfrozen).push_back(id);
  }
  absorb(scheduler_.on_call(worker, call));
}

void Scenario::absorb(const Effects& effects) {
  for (const Record& record : effects.records) {
    if (const auto* job = std::get_if<JobRecord>(&record)) jobs_[job->id] = *job;
  }
  for (const Answer& answer : effects.answers) {
    auto& held = machines_.at(answer.worker).held;
    std::vector<Report> returns;
    returns.reserve(answer.recall.size() + answer.evict.size());
    for (const Attempt& attempt : answer.leases) held[attempt.id] = attempt;
    for (const AttemptId id : answer.freeze) held.at(id).directive = Directive::freeze;
    for (const AttemptId id : answer.thaw) held.at(id).directive = Directive::proceed;
    for (const AttemptId id : answer.stop) held.erase(id);
    for (const AttemptId id : answer.recall) returns.push_back({id, Outcome::returned, false});
    for (const AttemptId id : answer.evict) returns.push_back({id, Outcome::returned, true});
    for (const Report& report : returns) held.erase(report.attempt);
    call(answer.worker, returns);
  }
}

}  // namespace traygrid::scheduler
