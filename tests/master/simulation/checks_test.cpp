// Machines that compute wrongly, among sound ones, with the real master and the real agents. The network and
// the disks are faultless here: simulation_test.cpp has checks in bad weather.
#include <doctest/doctest.h>
#include <fmt/format.h>

#include <deque>
#include <random>

#include "common/os/host.hpp"
#include "master/scheduler/explain.hpp"
#include "master/store/inspection.hpp"
#include "master/store/job_views.hpp"
#include "master/store/leases.hpp"
#include "tests/master/simulation/auditor.hpp"
#include "tests/master/simulation/machine.hpp"
#include "tests/master/test_database.hpp"

namespace traygrid::simulation {
namespace {

using namespace std::chrono_literals;

constexpr Time step = 1s;
constexpr int planner_cpus = 32;

class Pool {
 public:
  explicit Pool(int workers, scheduler::Settings settings = {.checks = true}) : master(workers, settings) {
    for (int id = 0; id <= workers; ++id) {
      machines_.emplace_back(WorkerId{id}, id == 0 ? planner_cpus : 1, master, surroundings_of({id}));
      machine(id).marks = {fmt::format("machine {}", id)};
    }
    start({0});
  }

  Master master;
  std::function<std::string(int worker, const Lease&)> flaw_of = [](int, const Lease&) { return ""; };
  std::function<Time()> runtime = [] { return 5s; };
  std::map<int, int> packs_accepted;  // By worker.

  Machine& machine(int id) { return machines_.at(id); }

  void start(const std::vector<int>& ids) {
    for (const int id : ids) machine(id).start_up(now_);
  }

  JobId submit(Submission job = {{.app = "app"}}) {
    job.name = std::to_string(jobs_.size());
    return jobs_.emplace_back(master.submit({job, 1, "ada"}).value());
  }

  void wait(Time time) {
    for (const Time end = now_ + time; now_ < end;) advance();
  }

  void wait_until(const std::function<bool()>& condition) {
    for (const Time end = now_ + 1h; !condition(); advance()) REQUIRE_MESSAGE(now_ < end, "it never happens");
  }

  void finish_jobs() {
    wait_until([&] { return master.scheduler().book().jobs().empty(); });
  }

  // Runs a job whose packs all go to this worker, for the others are drained meanwhile.
  JobId run_on(int worker, Submission spec = {{.app = "app"}}) {
    set_others(worker, scheduler::Mode::draining);
    const JobId job = submit(std::move(spec));
    finish_jobs();
    set_others(worker, scheduler::Mode::enabled);
    return job;
  }

  void set_others(int worker, scheduler::Mode mode) {
    for (const auto& [id, other] : master.scheduler().roster().all()) {
      if (id.value != 0 && id.value != worker) master.order(scheduler::SetMode{id, mode});
    }
  }

  WorkerStatus worker(int id) const {
    return describe(master.scheduler(), master.scheduler().roster().at({id}));
  }

  std::vector<int> benched() const {
    std::vector<int> ids;
    for (const auto& [id, worker] : master.scheduler().roster().all()) {
      if (worker.standing.fault()) ids.push_back(static_cast<int>(id.value));
    }
    return ids;
  }

  const std::vector<JobId>& jobs() const { return jobs_; }
  JobStatus status(JobId job) { return store::find_job(master.database(), job).value(); }
  std::string warnings(JobId job) { return fmt::format("{}", fmt::join(status(job).warnings, "\n")); }
  std::int64_t count(const char* sql) { return master.database().one<std::int64_t>(sql).value(); }

  bool is_right(JobId job) {
    store::Database& database = master.database();
    return are_right_outputs(store::load_brief(database, job),
                             store::load_plan(database, job).value().outputs);
  }

 private:
  Surroundings surroundings_of(WorkerId id) {
    const int worker = static_cast<int>(id.value);
    return {.fate_of =
                [this, worker](const Lease& lease) {
                  return worker == 0 ? Fate{} : Fate{.runtime = runtime(), .flaw = flaw_of(worker, lease)};
                },
            .transmit = [this](const std::function<void()>& deliver) { network_.push_back(deliver); },
            .note_accepted = [this, worker](const PackId&, const Result&) { ++packs_accepted[worker]; }};
  }

  void advance() {
    master.tick(now_ += step);
    if (now_ % 10s == 0s) master.keep_house();
    for (Machine& each : machines_) each.advance(now_, step);
    for (; !network_.empty(); network_.pop_front()) network_.front()();
  }

  Time now_{};
  std::deque<Machine> machines_;
  std::deque<std::function<void()>> network_;
  std::vector<JobId> jobs_;
};

auto always_wrong(int culprit) {
  return [culprit](int worker, const Lease& /*lease*/) { return worker == culprit ? "wrong" : ""; };
}

bool mentions(const std::string& text, const std::string& part) {
  return text.find(part) != std::string::npos;
}

// Returns how many of the culprit's results were accepted before it was benched.
int packs_until_caught(unsigned long seed) {
  const int machines = store::test_server() ? 10 : 120;  // PostgreSQL is there only to try the statements.
  const int jobs_at_once = machines / 2;
  std::minstd_rand random(seed);
  const int culprit = 1 + static_cast<int>(random() % machines);
  Pool pool(machines);
  for (int id = 1; id <= machines; ++id) pool.start({id});
  pool.runtime = [&] { return step * (5 + random() % 10); };
  pool.flaw_of = [&](int worker, const Lease& /*lease*/) {
    return worker == culprit && random() % 10 == 0 ? std::to_string(random()) : "";
  };

  // Work comes in waves, each of which is more than the pool can take at once.
  while (pool.benched().empty() && pool.packs_accepted[culprit] <= 200) {
    for (int job = 0; job < jobs_at_once; ++job) pool.submit();
    pool.finish_jobs();
    pool.wait(1min);
  }
  CHECK(pool.benched() == std::vector{culprit});
  for (const JobId job : pool.jobs())
    REQUIRE((pool.is_right(job) || mentions(pool.warnings(job), "wrong results")));
  return pool.packs_accepted[culprit];
}

TEST_CASE("among 120 machines, one that corrupts one result in ten is caught within its first 200 packs") {
  const unsigned long seeds = std::stoul(environment_variable("TRAYGRID_CHECK_SEEDS").value_or("2"));
  for (unsigned long seed = 1; seed <= seeds; ++seed) {
    const int packs = packs_until_caught(seed * 7919);
    MESSAGE("caught after ", packs, " packs");
    CHECK(packs <= 200);
  }
}

TEST_CASE("a wrong machine is benched with all its workers, until an admin enables it") {
  Pool pool(5);
  pool.machine(4).marks = pool.machine(5).marks = pool.machine(1).marks;
  pool.start({1, 2, 3, 4});
  const JobId untouched = pool.run_on(2);
  pool.flaw_of = always_wrong(1);
  const JobId touched = pool.run_on(1);
  pool.wait_until([&] { return !pool.benched().empty(); });
  CHECK(pool.warnings(touched) ==
        "the worker w1 computed a part of this job, and has since been shown to give wrong results: run the "
        "job "
        "again");
  CHECK(pool.warnings(untouched).empty());

  pool.master.crash();
  pool.start({5});
  const auto accepted_before = pool.packs_accepted;
  const JobId later = pool.submit();
  pool.finish_jobs();
  CHECK(pool.is_right(later));
  CHECK(pool.benched() == std::vector{1, 4, 5});
  CHECK(pool.worker(4).state == WorkerState::benched);
  CHECK(mentions(pool.worker(4).reason.value(), "w1 got a wrong result for pack"));
  CHECK(pool.packs_accepted[1] == accepted_before.at(1));

  pool.master.order(scheduler::SetMode{{1}, scheduler::Mode::enabled});
  pool.master.crash();
  CHECK(pool.benched().empty());
}

TEST_CASE("a machine that checks wrongly is benched, and the job that it checked has no warning") {
  Pool pool(3);
  pool.start({1, 2, 3});
  pool.flaw_of = always_wrong(2);
  const JobId job = pool.run_on(1);
  pool.wait_until([&] { return pool.master.scheduler().checks().empty(); });
  CHECK(pool.benched() == std::vector{2});
  CHECK(pool.warnings(job).empty());
}

TEST_CASE("two machines that disagree are reported, and stay at work until a third decides") {
  Pool pool(4);
  pool.machine(3).marks = pool.machine(2).marks;
  pool.start({1, 2, 3});
  pool.flaw_of = always_wrong(1);
  const JobId job = pool.run_on(1);
  pool.wait(10min);
  pool.master.crash();
  pool.wait(1min);
  CHECK(pool.benched().empty());
  CHECK(pool.worker(1).state == WorkerState::ready);
  CHECK(mentions(pool.worker(1).reason.value(), "no third machine"));
  CHECK(mentions(pool.warnings(job), "no third machine"));

  pool.start({4});
  pool.wait_until([&] { return !pool.benched().empty(); });
  CHECK(pool.benched() == std::vector{1});
  CHECK(pool.status(job).warnings.size() == 1);
  CHECK_FALSE(pool.worker(2).reason);
}

TEST_CASE("jobs that go on are computed again where a wrong machine has touched them") {
  Pool pool(3);
  pool.start({1, 2, 3});
  pool.flaw_of = always_wrong(1);
  pool.set_others(1, scheduler::Mode::draining);
  const JobId command = pool.submit({{.app = "command"}, IndexSet::one_to(9)});
  pool.wait_until([&] { return pool.status(command).packs.done >= 2; });
  pool.master.order(scheduler::Pause{command});
  const JobId app = pool.submit();
  const scheduler::Book& book = pool.master.scheduler().book();
  SUBCASE("within the first round") {
    pool.wait_until([&] { return pool.status(app).packs.done == 1; });
  }
  SUBCASE("after several rounds") {
    pool.wait_until([&] { return book.job(app).round() == 3; });
  }
  pool.master.order(scheduler::Pause{app});
  pool.set_others(1, scheduler::Mode::enabled);
  pool.wait_until([&] { return !pool.benched().empty(); });
  CHECK(pool.status(command).packs.done == 0);
  CHECK(pool.status(app).state == JobState::paused);

  for (const JobId job : {command, app}) pool.master.order(scheduler::Resume{job});
  pool.finish_jobs();
  CHECK(pool.is_right(app));
  CHECK(pool.warnings(app).empty());
  CHECK(pool.status(command).packs.done == 9);
  CHECK(pool.count("SELECT count(*) FROM packs WHERE worker = 1") == 0);
}

TEST_CASE("nobody is benched where GPUs and cores round differently") {
  Pool pool(3);
  pool.machine(1).has_gpu = true;
  SUBCASE("with one GPU") {}
  SUBCASE("with two") { pool.machine(2).has_gpu = true; }
  pool.start({1, 2, 3});
  pool.flaw_of = [](int /*worker*/, const Lease& lease) {
    return lease.resources.gpus > 0 ? "rounding" : "";
  };
  pool.run_on(1);
  const JobId on_cores = pool.run_on(3);
  pool.wait(30min);
  CHECK(pool.benched().empty());
  CHECK(pool.warnings(on_cores).empty());
  CHECK(pool.count("SELECT passed_checks FROM workers WHERE id = 3") >= pool.status(on_cores).packs.done);
}

TEST_CASE("a check gives way at once, and counts for nobody") {
  Pool pool(2);
  pool.start({1, 2});
  pool.run_on(1);
  pool.runtime = [] { return 1h; };
  const scheduler::Scheduler& scheduler = pool.master.scheduler();
  pool.wait_until([&] { return pool.machine(2).holds_packs(); });
  REQUIRE(scheduler.checks().lease_of({2}) != nullptr);
  CHECK(scheduler.book().shares().standing_of("ada").cores == 0);

  pool.runtime = [] { return 5s; };
  const JobId command = pool.submit({{.app = "command"}, IndexSet::one_to(2)});
  CHECK(scheduler.checks().lease_of({2}) == nullptr);
  pool.wait(7s);
  CHECK(pool.status(command).state == JobState::done);
}

TEST_CASE("checks leave no blob behind") {
  Pool pool(2);
  pool.start({1, 2});
  const JobId job = pool.run_on(1);
  REQUIRE(pool.count("SELECT count(*) FROM check_blobs") > 0);
  CHECK_FALSE(store::find_broken_structure(pool.master.database()));
  SUBCASE("when they pass") {
    pool.wait_until([&] { return pool.master.scheduler().checks().empty(); });
    CHECK(pool.count("SELECT passed_checks FROM workers WHERE id = 1") == pool.status(job).packs.done);
  }
  SUBCASE("when their job is deleted") {
    pool.wait_until([&] { return pool.machine(2).holds_packs(); });
    pool.master.delete_job(job);
  }
  pool.wait(1min);
  CHECK(pool.count("SELECT count(*) FROM checks") == 0);
  CHECK(pool.count("SELECT count(*) FROM blobs WHERE sha256 NOT IN (SELECT sha256 FROM job_blobs)") == 0);
}

TEST_CASE("nothing is checked on one machine, with checks off, or of a job that may write to a share") {
  const auto is_checked = [](bool checks, bool has_two_machines, const Submission& job) {
    Pool pool(2, {.checks = checks});
    if (!has_two_machines) pool.machine(2).marks = pool.machine(1).marks;
    pool.machine(1).share.writable = true;
    pool.start({1, 2});
    pool.run_on(1, job);
    return !pool.master.scheduler().checks().empty();
  };
  const Submission app{{.app = "app"}};
  CHECK(is_checked(true, true, app));
  CHECK(is_checked(true, true, {{.app = "app", .needs = {.shares = {{"/lab"}}}}}));
  CHECK_FALSE(is_checked(true, false, app));
  CHECK_FALSE(is_checked(false, true, app));
  CHECK_FALSE(is_checked(true, true, {{.app = "app", .needs = {.shares = {{"/lab", true}}}}}));
  CHECK_FALSE(is_checked(true, true, {{.app = "command"}}));
}

}  // namespace
}  // namespace traygrid::simulation
