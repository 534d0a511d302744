// Days of a lab, played on the real scheduler: 30 users on 120 unequal machines, whose owners come and go.
// Twenty users always have work. The others come about once a day, with a job of an hour or two.
//
// The tests play one day. TRAYGRID_DAYS=7 plays a week.

#include <doctest/doctest.h>

#include <deque>
#include <random>

#include "common/os/host.hpp"
#include "master/scheduler/scheduler.hpp"

namespace traygrid::scheduler {
namespace {

using namespace std::chrono_literals;

constexpr Time step = 5s;
constexpr int machines = 120;
constexpr int users = 30;
constexpr int steady_users = 20;
constexpr int capped_user = 19;
constexpr int capped_cores = 10;
constexpr std::uint64_t memory_of_a_core = 4;

struct User {
  Terms terms;
  Time pack_time{};
  double weight = 1;  // With the group's size allowed for.
  std::optional<Time> unserved_since;
  double core_seconds = 0;
};

struct Run {
  Attempt attempt;
  User* user = nullptr;
  Time needed{};
  Time spent{};
};

struct Machine {
  std::map<AttemptId, Run> runs;
  bool is_with_owner = false;
};

class Lab {
 public:
  Lab() {
    for (int id = 1; id <= machines; ++id) add_machine({id}, 2 << id % 4);
    for (int number = 0; number < users; ++number) add_user(number);
  }

  void run(Time time) {
    for (; now_ < time; now_ += step) {
      absorb(scheduler_.on_time(now_));
      for (int number = 0; number < users; ++number) keep_busy(users_[number], number < steady_users);
      for (auto& [id, machine] : machines_) work(id, machine);
      most_capped_cores = std::max(most_capped_cores,
                                   scheduler_.book().shares().of(users_[capped_user].terms.owner).held.cpus);
    }
    REQUIRE(!scheduler_.book().broken_invariant());
  }

  const std::deque<User>& all_users() const { return users_; }

  double lost_core_seconds = 0;  // To preemption, and not to the machines' owners.
  int preemptions = 0;
  int most_capped_cores = 0;
  Time longest_first_wait{};

 private:
  bool happens_every(Time mean) { return random_() % (mean / step) == 0; }

  void add_machine(WorkerId id, int cpus) {
    const Hardware hardware{.cpus = cpus, .memory_bytes = cpus * memory_of_a_core, .paths = {{}}};
    machines_[id];
    absorb(scheduler_.on_hello(id, {{.name = fmt::format("w{}", id), .hardware = hardware}}, {}));
    call(id);
  }

  // A third of the users' packs cannot be frozen, and a fifth need all the memory that goes with their cores.
  void add_user(int number) {
    const std::array<Time, 7> pack_times{3min, 10min, 30min, 1h, 4h, 24h, 72h};
    const int cpus = number % 8 == 7 ? 2 : 1;
    User& user = users_.emplace_back();
    user.terms = {.owner = std::to_string(number),
                  .app = "command",
                  .needs = {.cpus = cpus, .memory_bytes = number % 5 == 0 ? cpus * memory_of_a_core : 0},
                  .execution = {.can_freeze = number % 3 != 0}};
    user.pack_time = pack_times.at(number % (number < steady_users ? pack_times.size() : 3));
    Allotment allotment{.group = number < 6 ? fmt::format("group {}", number / 3) : "",
                        .weight = 1.0 + number % 3};
    if (number == capped_user) allotment.max_cores = capped_cores;
    user.weight = allotment.weight / (allotment.group.empty() ? 1 : 3);
    absorb(scheduler_.on_order(SetAllotment{user.terms.owner, allotment}));
  }

  void keep_busy(User& user, bool is_steady) {
    if (scheduler_.book().find_job(user.terms.id) != nullptr || !(is_steady || happens_every(24h))) return;
    user.terms.id = {std::ssize(owners_) + 1};
    owners_[user.terms.id] = &user;
    if (now_ > 1h) user.unserved_since = now_;
    absorb(scheduler_.on_job_submitted(user.terms,
                                       IndexSet::one_to(is_steady ? 1'000'000 : 100h / user.pack_time)));
  }

  void work(WorkerId id, Machine& machine) {
    std::vector<Report> reports;
    std::erase_if(machine.runs, [&](const auto& entry) {
      const auto& [attempt, run] = entry;
      if (run.spent >= run.needed) reports.push_back({.attempt = attempt, .runtime = run.spent});
      return run.spent >= run.needed;
    });
    const bool owner_moves = happens_every(machine.is_with_owner ? 2h : 14h);
    if (owner_moves) machine.is_with_owner = !machine.is_with_owner;
    if (owner_moves || !reports.empty()) call(id, std::move(reports));
    for (auto& [attempt, run] : machine.runs) {
      if (!run.attempt.is_running()) continue;
      run.spent += step;
      run.user->core_seconds += run.attempt.resources.cpus * Seconds(step).count();
    }
  }

  // A machine with a free slot begins a queued pack by itself.
  void call(WorkerId id, std::vector<Report> reports = {}) {
    Machine& machine = machines_.at(id);
    Call call{.reports = std::move(reports)};
    if (machine.is_with_owner) call.withheld = Withholding{};
    int free = machine.is_with_owner ? 0 : scheduler_.roster().at(id).offer.profile.hardware.cpus;
    for (const auto& [attempt, run] : machine.runs)
      free -= run.attempt.is_running() ? run.attempt.resources.cpus : 0;
    for (auto& [attempt, run] : machine.runs) {
      if (run.attempt.phase == Phase::queued && run.attempt.resources.cpus <= free) {
        run.attempt.phase = Phase::running;
        free -= run.attempt.resources.cpus;
      }
      auto& unfrozen = run.attempt.phase == Phase::queued ? call.holdings.queued : call.holdings.running;
      (run.attempt.is_frozen() ? call.holdings.frozen : unfrozen).push_back(attempt);
    }
    absorb(scheduler_.on_call(id, call));
  }

  void begin(Machine& machine, const Attempt& attempt) {
    User* user = owners_.at(attempt.pack.job);
    machine.runs[attempt.id] = {attempt, user, user->pack_time * (50 + random_() % 101) / 100};
    if (const auto since = std::exchange(user->unserved_since, std::nullopt))
      longest_first_wait = std::max(longest_first_wait, now_ - *since);
  }

  std::vector<Report> obey(Machine& machine, const Answer& answer) {
    std::vector<Report> returns;
    for (const Attempt& attempt : answer.leases) begin(machine, attempt);
    for (const AttemptId id : answer.freeze) machine.runs.at(id).attempt.directive = Directive::freeze;
    for (const AttemptId id : answer.thaw) machine.runs.at(id).attempt.directive = Directive::proceed;
    for (const AttemptId id : answer.stop) machine.runs.erase(id);
    for (const AttemptId id : answer.recall) {
      if (machine.runs.at(id).attempt.phase == Phase::queued)
        returns.push_back({id, Outcome::returned, false});
    }
    for (const AttemptId id : answer.evict) {
      const Run& run = machine.runs.at(id);
      returns.push_back({id, Outcome::returned, true});
      if (!machine.is_with_owner)
        lost_core_seconds += Seconds(run.spent).count() * run.attempt.resources.cpus;
    }
    if (!machine.is_with_owner) preemptions += static_cast<int>(answer.freeze.size() + answer.evict.size());
    for (const Report& report : returns) machine.runs.erase(report.attempt);
    return returns;
  }

  void absorb(const Effects& effects) {
    std::vector<std::pair<WorkerId, std::vector<Report>>> calls;
    calls.reserve(effects.answers.size());
    for (const Answer& answer : effects.answers)
      calls.emplace_back(answer.worker, obey(machines_.at(answer.worker), answer));
    for (auto& [worker, returns] : calls) call(worker, std::move(returns));
  }

  std::mt19937 random_{1};
  Time now_{};
  Scheduler scheduler_{{.lease_timeout = 2min}, {}, {}};
  std::map<WorkerId, Machine> machines_;
  std::deque<User> users_;
  std::map<JobId, User*> owners_;
};

TEST_CASE("each busy user gets their share, and little work is lost to preemption") {
  Lab lab;
  lab.run(24h * std::stoi(environment_variable("TRAYGRID_DAYS").value_or("1")));

  const std::deque<User>& all = lab.all_users();
  double all_work = 0;
  double steady_work = 0;
  double steady_weights = 0;
  for (const User& user : all) all_work += user.core_seconds;
  for (int number = 0; number < capped_user; ++number) {
    steady_work += all[number].core_seconds;
    steady_weights += all[number].weight;
  }
  double worst_error = 0;
  for (int number = 0; number < capped_user; ++number) {
    const double due = steady_work * all[number].weight / steady_weights;
    worst_error = std::max(worst_error, std::abs(all[number].core_seconds / due - 1));
  }
  MESSAGE(fmt::format(
      "shares within {:.1f} %; {:.2f} % of the work lost; {} preemptions; a first slot within {} s",
      100 * worst_error, 100 * lab.lost_core_seconds / all_work, lab.preemptions,
      lab.longest_first_wait / 1s));
  CHECK(worst_error < 0.05);
  CHECK(lab.lost_core_seconds < 0.03 * all_work);
  CHECK(lab.longest_first_wait <= 30s);
  CHECK(lab.most_capped_cores == capped_cores);
}

}  // namespace
}  // namespace traygrid::scheduler
