#include <doctest/doctest.h>

#include "tests/master/scenario.hpp"

namespace traygrid::scheduler {
namespace {

using namespace std::chrono_literals;

int fail_while_fed(Scenario& grid, WorkerId worker) {
  int failures = 0;
  for (; !grid.holds(worker).empty(); ++failures) grid.finish(worker, Outcome::failed);
  return failures;
}

TEST_CASE("a worker that fails everything is benched after five failures, for longer each time") {
  Scenario grid;
  const WorkerId bad = grid.add_worker();
  const WorkerId good = grid.add_worker();
  const JobId job = grid.submit(1000, {.retries = 2, .duplicates = false});
  CHECK(fail_while_fed(grid, bad) == 5);
  for (int i = 0; i < 6; ++i) grid.finish(good, Outcome::done, 1s);
  CHECK(grid.state(bad) == WorkerState::benched);

  grid.wait(65s);
  CHECK(fail_while_fed(grid, bad) == 3);
  for (int i = 0; i < 6; ++i) grid.finish(good, Outcome::done, 1s);
  grid.wait(65s);
  CHECK(grid.state(bad) == WorkerState::benched);
  CHECK(grid.job(job).packs.failed == 0);
}

TEST_CASE("a pack that fails everywhere is given up when the untried workers run out") {
  Scenario grid;
  const WorkerId first = grid.add_worker();
  const WorkerId second = grid.add_worker();
  const JobId job = grid.submit(1, {.retries = 5});
  CHECK(fail_while_fed(grid, first) == 1);
  CHECK(fail_while_fed(grid, second) == 1);
  CHECK(grid.job(job).state == JobState::failed);
}

TEST_CASE("a lone worker tries a pack again itself") {
  Scenario grid;
  const WorkerId worker = grid.add_worker();
  grid.submit(1, {.retries = 2});
  CHECK(fail_while_fed(grid, worker) == 3);
}

TEST_CASE("a job whose every pack fails is stopped early, and nobody is benched") {
  for (const std::optional<int> limit : {std::optional<int>(), std::optional(3), std::optional(0)}) {
    Scenario grid;
    const std::vector workers{grid.add_worker(), grid.add_worker(), grid.add_worker()};
    const JobId job = grid.submit(100, {.retries = 2, .max_failures = limit});
    for (int turn = 0; turn < 1000; ++turn) fail_while_fed(grid, workers[turn % 3]);
    CHECK(grid.job(job).state == JobState::failed);
    CHECK(grid.job(job).packs.failed == (limit == 0 ? 100 : limit.value_or(20)));
    for (const WorkerId worker : workers) CHECK(grid.state(worker) == WorkerState::ready);
  }
}

TEST_CASE("replicas run on different machines, and the majority decides") {
  Scenario grid;
  const std::vector workers{grid.add_worker(4), grid.add_worker(), grid.add_worker()};
  const JobId job = grid.submit(1, {.replicas = 3});
  for (const WorkerId worker : workers) CHECK(grid.holds(worker) == "1.1");
  grid.finish(workers[0], Outcome::done, {}, "wrong");
  grid.finish(workers[1], Outcome::done, {}, "right");
  CHECK(grid.job(job).state == JobState::running);
  grid.finish(workers[2], Outcome::done, {}, "right");
  grid.finish(grid.add_planner(), Report{.majority = {1, 2}});
  CHECK(grid.job(job).state == JobState::done);
}

WorkerId add_worker_on(Scenario& grid, const MachineMarks& machine) {
  const WorkerId worker = grid.add_worker();
  grid.change_profile(worker, [&](WorkerProfile& profile) { profile.machine = machine; });
  return worker;
}

TEST_CASE("the workers of one machine have one vote, also across a reboot") {
  Scenario grid;
  const WorkerId first = add_worker_on(grid, {"host", "boot"});
  const WorkerId container = add_worker_on(grid, {"container", "boot"});
  const JobId job = grid.submit(1, {.replicas = 2});
  CHECK(grid.holds(first) == "1.1");
  CHECK(grid.holds(container).empty());
  grid.finish(first, Outcome::done, {}, "same");
  CHECK(grid.holds(container).empty());
  CHECK(grid.why(job).find("w2 is on the machine of w1") != std::string::npos);

  grid.change_profile(container, [](WorkerProfile& profile) { profile.machine = {"host", "next boot"}; });
  CHECK(grid.holds(container).empty());
  grid.finish(add_worker_on(grid, {"another host"}), Outcome::done, {}, "same");
  CHECK(grid.job(job).state == JobState::done);
}

// The first worker's bytes differ from the others'.
void vote(Scenario& grid, const std::vector<WorkerId>& workers, WorkerId planner, std::vector<int> majority) {
  for (const WorkerId worker : workers)
    grid.finish(worker, Outcome::done, {}, worker == workers[0] ? "a" : "b");
  grid.finish(planner, Report{.majority = std::move(majority)});
}

TEST_CASE("a worker that is outvoted three times running computes only where it can be outvoted") {
  Scenario grid;
  const std::vector workers{grid.add_worker(), grid.add_worker(), grid.add_worker()};
  const WorkerId planner = grid.add_planner();
  const JobId checked = grid.submit(5, {.replicas = 3});
  for (int pack = 1; pack <= 5; ++pack) {
    CHECK((grid.state(workers[0]) == WorkerState::benched) == (pack > 3));
    vote(grid, workers, planner, {1, 2});
  }
  CHECK(grid.job(checked).state == JobState::done);

  grid.submit(10);
  CHECK(grid.holds(workers[0]).empty());
  CHECK(grid.state(workers[1]) == WorkerState::computing);
  grid.wait(65s);
  CHECK(grid.holds(workers[0]) == "2.3");
}

TEST_CASE("a worker whose bytes differ, but agree within tolerance, earns no blame") {
  Scenario grid;
  const std::vector workers{grid.add_worker(), grid.add_worker(), grid.add_worker()};
  const WorkerId planner = grid.add_planner();
  grid.submit(5, {.replicas = 3});
  for (int pack = 1; pack <= 5; ++pack) vote(grid, workers, planner, {0, 1, 2});
  CHECK(grid.state(workers[0]) == WorkerState::ready);
}

void find_no_room(Scenario& grid, WorkerId worker) {
  grid.finish(worker, Report{.outcome = Outcome::returned, .error = "the disk is full"});
}

TEST_CASE("a worker whose disk is full rests from the job for longer each time, and says why") {
  Scenario grid;
  const WorkerId full = grid.add_worker();
  const JobId job = grid.submit(1);
  int tries = 0;
  for (int second = 0; second < 3600; ++second, grid.wait(1s)) {
    if (!grid.running_on(full)) continue;
    find_no_room(grid, full);
    ++tries;
  }
  CHECK(tries > 10);
  CHECK(tries < 20);
  CHECK(grid.state(full) == WorkerState::benched);
  CHECK(grid.why(job).starts_with("pack 1 found no room on the disk of w1"));

  grid.submit(1);
  grid.wait(5s);
  CHECK(grid.holds(full) == "2.1");
  grid.finish(grid.add_worker());
  CHECK(grid.job(job).state == JobState::done);
}

TEST_CASE("packs that are too big for the disk hold up no others, and take turns") {
  Scenario grid;
  const WorkerId worker = grid.add_worker();
  grid.submit(3);
  for (const char* pack : {"1.1", "1.2", "1.3", "1.1", "1.2"}) {
    CHECK(grid.holds(worker) == pack);
    grid.holds(worker) == "1.3" ? grid.finish(worker) : find_no_room(grid, worker);
    grid.wait(20s);
  }
}

}  // namespace
}  // namespace traygrid::scheduler
