#include <doctest/doctest.h>

#include "tests/master/scenario.hpp"

namespace traygrid::scheduler {
namespace {

using namespace std::chrono_literals;

TEST_CASE("packs begin in index order and fill the free slots") {
  Scenario grid;
  const WorkerId worker = grid.add_worker(2);
  const JobId job = grid.submit(3);
  CHECK(grid.holds(worker) == "1.1 1.2");
  CHECK(grid.job(job).packs == PackCounts{.total = 3, .waiting = 1, .running = 2});
}

TEST_CASE("a silent worker loses its pack after the lease time-out, and no sooner") {
  Scenario grid;
  const WorkerId lost = grid.add_worker();
  grid.submit(1);
  const WorkerId heir = grid.add_worker();
  grid.silence(lost);
  grid.wait(19s);
  CHECK(grid.holds(heir).empty());
  grid.wait(1s);
  CHECK(grid.holds(heir) == "1.1");
  CHECK(grid.state(lost) == WorkerState::offline);
}

TEST_CASE("a job that no worker can run holds no other up, and says what it lacks") {
  Scenario grid;
  const WorkerId worker = grid.add_worker();
  const JobId greedy = grid.submit(1'000'000, {.needs = {.gpus = 1}, .priority = 9});
  grid.submit(1);
  CHECK(grid.holds(worker) == "2.1");
  CHECK(grid.why(greedy) == "no connected worker has 1 GPU");
}

TEST_CASE("queued packs go back for a worker that would idle") {
  Scenario grid;
  const WorkerId busy = grid.add_worker();
  grid.submit(4);
  grid.finish(busy, Outcome::done, 1min);
  CHECK(grid.holds(busy) == "1.2 1.3q");
  const WorkerId idle = grid.add_worker(2);
  CHECK(grid.holds(busy) == "1.2");
  CHECK(grid.holds(idle) == "1.4 1.3");
}

TEST_CASE("users of one priority share the slots, whoever came first") {
  Scenario grid;
  const WorkerId worker = grid.add_worker(2);
  const JobId first = grid.submit(1000);
  grid.submit(1000);
  const JobId other = grid.submit(1000, {.owner = "bob"});
  for (int i = 0; i < 200; ++i) grid.finish(worker, Outcome::done, 1min);
  CHECK(std::abs(grid.job(first).packs.done - grid.job(other).packs.done) <= 4);
}

TEST_CASE("a pack that needs the whole machine is not starved by small ones") {
  Scenario grid;
  const WorkerId worker = grid.add_worker(4);
  grid.submit(1000);
  grid.submit(1, {.needs = {.cpus = 4}});
  for (int i = 0; i < 4; ++i) grid.finish(worker, Outcome::done, 1min);
  CHECK(grid.holds(worker) == "2.1");
}

TEST_CASE("a worker that holds a job's data is preferred") {
  Scenario grid;
  const WorkerId first = grid.add_worker();
  const WorkerId second = grid.add_worker();
  grid.submit(1);
  grid.submit(1, {.data_key = "scan"});
  grid.finish(first);
  grid.finish(second);
  grid.submit(1, {.data_key = "scan"});
  CHECK(grid.holds(second) == "3.1");
}

TEST_CASE("an idle worker copies a straggler, and the loser is stopped") {
  for (const bool duplicates : {true, false}) {
    Scenario grid;
    const WorkerId stuck = grid.add_worker();
    const WorkerId idle = grid.add_worker();
    const JobId job = grid.submit(2, {.duplicates = duplicates});
    grid.wait(10s);
    grid.finish(idle, Outcome::done, 10s);
    grid.wait(10s);
    CHECK(grid.holds(idle).empty());
    grid.wait(15s);
    CHECK(grid.holds(idle) == (duplicates ? "1.1" : ""));
    grid.finish(duplicates ? idle : stuck);
    CHECK(grid.holds(stuck).empty());
    CHECK(grid.job(job).packs == PackCounts{.total = 2, .done = 2});
  }
}

TEST_CASE("a job's last packs are kept off a slow worker") {
  Scenario grid;
  const WorkerId fast = grid.add_worker();
  const WorkerId slow = grid.add_worker();
  grid.submit(6);
  grid.finish(fast, Outcome::done, 10s);
  grid.finish(slow, Outcome::done, 1000s);
  CHECK(grid.holds(slow).empty());
}

}  // namespace
}  // namespace traygrid::scheduler
