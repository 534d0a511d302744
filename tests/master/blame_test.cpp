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
  CHECK(grid.job(job).state == JobState::done);
}

}  // namespace
}  // namespace traygrid::scheduler
