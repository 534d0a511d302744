// Who works on which check, and when a check gives way.
#include <algorithm>

#include "master/scheduler/checks.hpp"
#include "master/scheduler/placement.hpp"

namespace traygrid::scheduler {
namespace {

using namespace std::chrono_literals;

constexpr Time time_between_looks = 250ms;
constexpr int fruitless_searches_at_a_look = 16;
constexpr Time longest_wait = 24h;
constexpr std::size_t most_failures = 3;

// A worker has often only paused between two packs.
constexpr Time idle_time_before_checks = 2s;
// A check costs a worker the runner that has its last job's data loaded, so it waits longer while that job
// runs.
constexpr Time idle_time_within_job = 30s;
// For so long, a check waits for a processor of the kind that has computed its pack.
constexpr Time wait_for_same_kind = 5min;

}  // namespace

const CheckLease* Checks::lease_of(WorkerId worker) const {
  const auto lease = leases_.find(worker);
  return lease == leases_.end() ? nullptr : &lease->second;
}

void Checks::look() {
  if (open_.empty() || book_.now() < next_look_) return;
  next_look_ = book_.now() + time_between_looks;
  while (!open_.empty() && open_.begin()->second.opened + longest_wait < book_.now())
    close(open_.begin()->first, false);
  for (auto next = leases_.begin(); next != leases_.end();) {
    const WorkerId id = next++->first;
    if (!roster_.all().contains(id) || !is_free(roster_.at(id))) end_lease(id);
  }
  if (to_run_.empty() && to_compare_.empty()) return;

  is_link_in_demand_ = is_link_in_demand();
  const std::set<WorkerId>& hungry = roster_.hungry();
  int fruitless = 0;
  for (std::size_t left = hungry.size(); left > 0 && fruitless < fruitless_searches_at_a_look; --left) {
    const auto next = hungry.upper_bound(last_looked_at_);
    last_looked_at_ = next == hungry.end() ? *hungry.begin() : *next;
    const Worker& worker = roster_.at(last_looked_at_);
    if (!leases_.contains(worker.id) && is_free(worker) && has_idled_enough(worker) && !lease_to(worker))
      ++fruitless;
  }
}

void Checks::see_to(const Worker& worker) {
  if (!roster_.settings().checks) return;
  Tester& tester = testers_[worker.id];
  const bool goes_on = std::exchange(tester.has_just_checked, false);
  if (!is_free(worker)) {
    tester.idle_since.reset();
    if (leases_.contains(worker.id)) end_lease(worker.id);
  } else if (!tester.idle_since) {
    tester.idle_since = book_.now();
  } else if (goes_on && worker.polling) {
    lease_to(worker);
  }
}

void Checks::amend(const Worker& worker, Answer& answer) const {
  const CheckLease* lease = lease_of(worker.id);
  if (lease == nullptr) return;
  std::erase(answer.stop, lease->attempt);
  if (!worker.held.contains(lease->attempt)) answer.check = *lease;
}

// A pilot's time is not spare: it is a cluster's, and is given back when the pilot idles.
bool Checks::is_free(const Worker& worker) const {
  const auto attempts = std::ssize(book_.attempts_of(worker.id));
  if (worker.offer.planner) return worker.online && attempts < worker.offer.profile.hardware.cpus;
  const bool is_reserved = worker.reserved_for && book_.find_job(*worker.reserved_for) != nullptr;
  return attempts == 0 && worker.online && !worker.withheld && worker.mode == Mode::enabled && !is_reserved &&
         !worker.offer.profile.pilot && !worker.standing.is_benched(book_.now()) &&
         !worker.standing.is_distrusted(book_.now());
}

bool Checks::has_idled_enough(const Worker& worker) {
  if (worker.offer.planner) return true;
  const Tester& tester = testers_[worker.id];
  const Job* job = book_.find_job(tester.last_job);
  const Time enough = job != nullptr && !job->paused ? idle_time_within_job : idle_time_before_checks;
  return tester.idle_since && book_.now() >= *tester.idle_since + enough;
}

// A check's data would share the master's link with that of a job which the network already holds up.
bool Checks::is_link_in_demand() const {
  return std::ranges::any_of(book_.jobs(), [](const auto& entry) {
    const Job& job = entry.second;
    return job.terms().execution.has_rounds() && job.counts().running > 0 &&
           job.pace.moving > job.pace.computing;
  });
}

bool Checks::lease_to(const Worker& worker) {
  if (is_link_in_demand_ && !worker.offer.planner) return false;
  for (const auto& [rank, id] : worker.offer.planner ? to_compare_ : to_run_) {
    Open& open = open_.at(id);
    const auto share = share_for(open, worker);
    if (!share) continue;
    CheckLease& lease = leases_[worker.id] = {book_.take_attempt_id(), id, worker.id, *share};
    if (const auto pair = next_pair_of(open.check))
      lease.rivals = {open.check.runs[pair->first].attempt, open.check.runs[pair->second].attempt};
    open.leased_to = worker.id;
    dequeue(open);
    records_.emplace_back(lease);
    to_tell_.insert(worker.id);
    return true;
  }
  return false;
}

std::optional<Resources> Checks::share_for(const Open& open, const Worker& worker) const {
  const Terms& job = jobs_.at(open.check.job).terms;
  const WorkerProfile& profile = worker.offer.profile;
  if (worker.offer.planner) {
    // Another version of the app could not read the results, and would take that for a disagreement.
    const auto app = profile.apps.find(job.app);
    if (app == profile.apps.end() || app->second != job.app_version) return std::nullopt;
    return Resources{.cpus = 1};
  }
  const auto is_its_own = [&](const CheckRun& run) { return run.is_from(worker.id, profile.machine); };
  if (std::ranges::any_of(open.check.runs, is_its_own) || std::ranges::count(open.failed_on, worker.id) > 0)
    return std::nullopt;

  const CheckRun& first = open.check.runs.front();
  Resources all = resources_of(profile.hardware);
  if (!first.on_gpu) all.gpus = 0;
  const auto share = place(job, worker.offer, all);
  if (!share || book_.now() >= open.waiting_since + wait_for_same_kind) return share;
  const bool is_alike = open.check.is_disputed() ? arithmetic_of(profile.hardware, *share) == first.arithmetic
                                                 : (share->gpus > 0) == first.on_gpu;
  return is_alike ? share : std::nullopt;
}

CheckLease Checks::end_lease(WorkerId worker) {
  CheckLease lease = std::move(leases_.extract(worker).mapped());
  Open& open = open_.at(lease.check);
  open.leased_to.reset();
  enqueue(open);
  records_.emplace_back(CheckLeaseEnded{lease.attempt});
  to_tell_.insert(worker);
  return lease;
}

// A failure says nothing of who is right: an input may have changed or gone since the pack ran.
void Checks::note_failure(WorkerId worker) {
  const AttemptId id = end_lease(worker).check;
  std::vector<WorkerId>& failed_on = open_.at(id).failed_on;
  failed_on.push_back(worker);
  if (failed_on.size() >= most_failures) close(id, false);
}

}  // namespace traygrid::scheduler
