#include "master/scheduler/checks.hpp"

#include <algorithm>
#include <array>

namespace traygrid::scheduler {
namespace {

// A machine that spoils one result in ten gets through so many checks once in 850 times.
constexpr int checks_on_trial = 64;
constexpr int packs_per_sample = 20;
constexpr int most_waiting_per_worker = 32;
constexpr std::size_t most_open = 4096;
constexpr std::size_t most_runs = 3;
constexpr std::array<std::pair<std::size_t, std::size_t>, 3> pairs{{{0, 1}, {0, 2}, {1, 2}}};

bool are_on_one_machine(const Worker& one, const Worker& other) {
  return one.id == other.id || is_same_machine(one.offer.profile.machine, other.offer.profile.machine);
}

CheckRun run_of(const Worker& worker, const Resources& share, const Report& report) {
  const WorkerProfile& profile = worker.offer.profile;
  return {report.attempt,  worker.id,      profile.name,
          profile.machine, share.gpus > 0, arithmetic_of(profile.hardware, share),
          report.digest};
}

std::string name_of_pack(const Check& check) {
  return fmt::format("pack {} in round {} of job {}", check.index, check.round, check.job);
}

std::string describe_dispute(const Check& check) {
  return fmt::format("{} and {} got different results for {}, and no third machine has shown which is wrong",
                     check.runs[0].name, check.runs[1].name, name_of_pack(check));
}

}  // namespace

bool may_be_checked(const Terms& job) {
  return job.execution.has_rounds() && !job.execution.has_users_code && job.replicas == 1 &&
         std::ranges::none_of(job.needs.shares, &Share::writable);
}

// The system counts for its mathematical library.
std::string arithmetic_of(const Hardware& hardware, const Resources& share) {
  if (share.gpus == 0) return fmt::format("{} {}", hardware.os, hardware.vector_instructions);
  return fmt::format("GPU {}", hardware.gpus.empty() ? "" : hardware.gpus.front().maker);
}

std::optional<std::pair<std::size_t, std::size_t>> next_pair_of(const Check& check) {
  const std::size_t next = check.comparisons.size();
  if (next == pairs.size() || pairs.at(next).second >= check.runs.size()) return std::nullopt;
  return pairs.at(next);
}

Checks::Checks(const Snapshot& snapshot, Book& book, Roster& roster) : book_(book), roster_(roster) {
  for (const TrustRecord& trust : snapshot.trust) {
    testers_[trust.worker].passed = trust.passed_checks;
    if (trust.fault) faulty_.insert(trust.worker);
  }
  for (const Check& check : snapshot.checks) {
    open(check, snapshot.checked_jobs.at(check.job));
    Open& opened = open_.at(check.id());
    if (check.is_disputed()) note_dispute(opened);
    roster_.settings().checks ? enqueue(opened) : drop(check.id());
  }
}

std::optional<std::string> Checks::dispute_of(WorkerId worker) const {
  for (const AttemptId id : disputed_) {
    const Check& check = open_.at(id).check;
    if (check.runs[0].worker == worker || check.runs[1].worker == worker) return describe_dispute(check);
  }
  return std::nullopt;
}

void Checks::consider(const Attempt& attempt, const Report& report) {
  const Terms& terms = book_.job_of(attempt).terms();
  if (!roster_.settings().checks || !terms.execution.has_rounds()) return;
  Tester& tester = testers_[attempt.worker];
  tester.last_job = terms.id;
  if (!may_be_checked(terms)) return;

  const bool is_on_trial = tester.passed + tester.waiting < checks_on_trial;
  tester.unsampled = std::min(tester.unsampled + 1, packs_per_sample);
  if (!is_on_trial && tester.unsampled < packs_per_sample) return;
  const Worker& worker = roster_.at(attempt.worker);
  if (tester.waiting >= most_waiting_per_worker || open_.size() >= most_open || !has_other_machine(worker))
    return;
  tester.unsampled = 0;
  const PackId& pack = attempt.pack;
  open({pack.job,
        pack.round,
        pack.index,
        terms.needs.memory_bytes,
        {run_of(worker, attempt.resources, report)}},
       terms);
  go_on(open_.at(attempt.id), true);
}

bool Checks::receive(const Worker& worker, const Report& report) {
  const CheckLease* held = lease_of(worker.id);
  if (held == nullptr || held->attempt != report.attempt) return false;
  const bool compares = !held->rivals.empty();
  if (report.outcome == Outcome::returned && !report.found_no_room()) {
    end_lease(worker.id);
    return true;
  }
  // The planner refuses two results that do not agree, for they have no majority.
  const bool finds_difference = compares && report.outcome == Outcome::refused;
  if (report.outcome != Outcome::done && !finds_difference) {
    note_failure(worker.id);
    return true;
  }

  const CheckLease lease = end_lease(worker.id);
  testers_[worker.id].has_just_checked = true;
  Open& open = open_.at(lease.check);
  dequeue(open);
  if (compares) {
    open.check.comparisons.push_back(report.outcome == Outcome::done ? Comparison::agree
                                                                     : Comparison::differ);
  } else {
    open.check.runs.push_back(run_of(worker, lease.resources, report));
  }
  go_on(open, !compares);
  return true;
}

void Checks::greet(Worker& worker) {
  if (leases_.contains(worker.id)) note_failure(worker.id);  // The check may be what made it start afresh.
  if (worker.offer.planner || worker.standing.fault()) return;
  const auto benched = std::ranges::find_if(faulty_, [&](WorkerId id) {
    return roster_.all().contains(id) && are_on_one_machine(roster_.at(id), worker);
  });
  if (benched == faulty_.end()) return;
  set_fault(worker, roster_.at(*benched).standing.fault());
}

void Checks::pardon(const Worker& worker) {
  if (!worker.standing.fault()) return;
  for (const WorkerId id : std::set(faulty_)) {
    if (roster_.all().contains(id) && are_on_one_machine(roster_.at(id), worker))
      set_fault(roster_.at(id), std::nullopt);
  }
}

void Checks::drop(AttemptId check) {
  if (open_.contains(check)) close(check, false);
}

void Checks::drop_all_of(JobId job) {
  for (auto next = open_.begin(); next != open_.end() && jobs_.contains(job);) {
    if (const Check& check = next++->second.check; check.job == job) close(check.id(), false);
  }
}

bool Checks::has_other_machine(const Worker& worker) const {
  return std::ranges::any_of(roster_.all(), [&](const auto& entry) {
    const Worker& other = entry.second;
    return !other.offer.planner && !other.offer.profile.pilot && !are_on_one_machine(worker, other);
  });
}

// The less is known of a worker, the sooner its packs are checked.
void Checks::open(Check check, const Terms& terms) {
  CheckedJob& job = jobs_.try_emplace(check.job, CheckedJob{terms}).first->second;
  job.terms.needs.memory_bytes = std::max(job.terms.needs.memory_bytes, check.memory_bytes);
  ++job.checks;
  Tester& tester = testers_[check.runs.front().worker];
  const int rank = tester.passed + tester.waiting++;
  const AttemptId id = check.id();
  open_[id] = {.check = std::move(check), .opened = book_.now(), .waiting_since = book_.now(), .rank = rank};
}

// The check is in no queue. Results with equal parts need no planner to compare them.
void Checks::go_on(Open& open, bool has_new_run) {
  Check& check = open.check;
  open.waiting_since = book_.now();
  for (auto pair = next_pair_of(check);
       pair && check.runs[pair->first].digest == check.runs[pair->second].digest; pair = next_pair_of(check))
    check.comparisons.push_back(Comparison::agree);

  if (!check.comparisons.empty() && !check.is_disputed()) {
    note_pass(check.runs.front().worker);
    return close(check.id(), false);
  }
  records_.emplace_back(CheckSaved{check, has_new_run});
  if (check.is_disputed() && !disputed_.contains(check.id())) {
    note_dispute(open);
    records_.emplace_back(CheckDisputed{check, describe_dispute(check)});
  }
  check.comparisons.size() == pairs.size() ? judge(open) : enqueue(open);
}

// A dispute goes first. It may wait long for a third machine, so it leaves room for its worker's next sample.
void Checks::note_dispute(Open& open) {
  disputed_.insert(open.check.id());
  open.rank = -1;
  --testers_[open.check.runs.front().worker].waiting;
}

void Checks::note_pass(WorkerId worker) {
  int& passed = testers_[worker].passed;
  if (passed >= checks_on_trial || !roster_.all().contains(worker)) return;
  records_.emplace_back(TrustRecord{worker, ++passed, roster_.at(worker).standing.fault()});
}

// A dispute that the third run leaves undecided stays open, in no queue, so that the admin goes on seeing it.
void Checks::judge(Open& open) {
  const Check check = open.check;
  const bool first_stands = check.comparisons[1] == Comparison::agree;
  const bool second_stands = check.comparisons[2] == Comparison::agree;
  if (!first_stands && !second_stands) return;
  if (first_stands && second_stands) return close(check.id(), true);

  const CheckRun& wrong = check.runs[first_stands ? 1 : 0];
  const CheckRun& right = check.runs[first_stands ? 0 : 1];
  const CheckRun& third = check.runs[2];
  if (wrong.arithmetic == right.arithmetic || wrong.arithmetic == third.arithmetic) {
    bench(wrong, fmt::format("{} got a wrong result for {}: {} and {} agree on another", wrong.name,
                             name_of_pack(check), right.name, third.name));
  } else if (first_stands) {
    close(check.id(), true);
  }
}

// All that the machine has under way is offered again, and all checks that it had a part in are void.
void Checks::bench(const CheckRun& wrong, const std::string& fault) {
  WrongMachine machine{{wrong.worker}, wrong.name, fault};
  for (const auto& [id, worker] : roster_.all()) {
    if (worker.offer.planner || !wrong.is_from(id, worker.offer.profile.machine)) continue;
    if (id != wrong.worker) machine.workers.push_back(id);
    set_fault(roster_.at(id), fault);
    for (const AttemptId attempt : std::set(book_.attempts_of(id))) book_.move(attempt, Phase::lost);
  }
  const auto is_its_run = [&](const CheckRun& run) {
    return std::ranges::count(machine.workers, run.worker) > 0;
  };
  for (auto next = open_.begin(); next != open_.end();) {
    const Check& check = next++->second.check;
    const auto run = std::ranges::find_if(check.runs, is_its_run);
    // A dispute between two others stands, although its third run is worthless.
    if (run != check.runs.end()) close(check.id(), run - check.runs.begin() < 2);
  }
  records_.emplace_back(std::move(machine));
}

void Checks::set_fault(Worker& worker, std::optional<std::string> fault) {
  fault ? void(faulty_.insert(worker.id)) : void(faulty_.erase(worker.id));
  testers_[worker.id].passed = 0;
  records_.emplace_back(TrustRecord{worker.id, 0, fault});
  worker.standing.set_fault(std::move(fault));
  to_tell_.insert(worker.id);
}

void Checks::close(AttemptId id, bool settles_dispute) {
  Open& open = open_.at(id);
  if (open.leased_to) end_lease(*open.leased_to);
  dequeue(open);
  const bool was_disputed = disputed_.erase(id) > 0;
  if (!was_disputed) --testers_[open.check.runs.front().worker].waiting;
  const JobId job = open.check.job;
  if (--jobs_.at(job).checks == 0) jobs_.erase(job);
  records_.emplace_back(CheckEnded{id, job, was_disputed && settles_dispute});
  open_.erase(id);
}

void Checks::enqueue(const Open& open) {
  const bool wants_comparison = next_pair_of(open.check).has_value();
  if (wants_comparison || open.check.runs.size() < most_runs)
    (wants_comparison ? to_compare_ : to_run_).emplace(open.rank, open.check.id());
}

void Checks::dequeue(const Open& open) {
  to_run_.erase({open.rank, open.check.id()});
  to_compare_.erase({open.rank, open.check.id()});
}

}  // namespace traygrid::scheduler
