#include "master/scheduler/pilots.hpp"

#include <doctest/doctest.h>

#include "tests/master/scenario.hpp"

namespace traygrid::scheduler {
namespace {

using namespace std::chrono_literals;

Demand demand(const Scenario& grid, int cpus = 2, Time term = 1h) {
  const WorkerProfile profile{.hardware = {.os = "linux", .cpus = cpus, .memory_bytes = 100},
                              .tags = {"cluster"},
                              .pilot = Pilot{"pilots", term}};
  return demand_for(grid.scheduler(), {profile, 100});
}

TEST_CASE("a pilot takes no pack whose time-out lies beyond its wall time, and why says so") {
  Scenario grid;
  const WorkerId pilot = grid.add_pilot(10min);
  const JobId job = grid.submit(1, {.timeout = 1h});
  CHECK(grid.holds(pilot).empty());
  CHECK(grid.why(job).ends_with("w1 has 10m00s left of its wall time where a pack needs 1h00m to end"));
  grid.submit(1, {.timeout = 5min});
  CHECK(grid.holds(pilot) == "2.1");
}

TEST_CASE("a known pace counts before a generous time-out, and ends the taking near the wall time") {
  Scenario grid;
  const WorkerId desktop = grid.add_worker();
  const WorkerId pilot = grid.add_pilot(10min);
  grid.submit(100, {.duplicates = false, .timeout = 1h});
  grid.finish(desktop, Outcome::done, 4min);
  grid.wait(6s);
  CHECK(grid.holds(pilot) == "1.4 1.5q");
  grid.wait(6min);
  CHECK(grid.holds(pilot) == "1.4");
  grid.finish(pilot, Outcome::done, 6min);
  CHECK(grid.holds(pilot).empty());
}

TEST_CASE("a pack that checkpoints needs only its interval, or half of a short term") {
  Scenario grid;
  const WorkerId old = grid.add_pilot(10min);
  grid.wait(6min);
  const WorkerId fresh = grid.add_pilot(10min);
  grid.submit(2, {.timeout = 24h, .checkpoint_interval = 15min});
  CHECK(grid.holds(old).empty());
  CHECK(grid.holds(fresh) == "1.1");
  grid.submit(1, {.timeout = 24h, .checkpoint_interval = 1min});
  CHECK(grid.holds(old) == "2.1");
}

TEST_CASE("a pack that has outlasted one pilot raises no other like it, and goes to a longer one") {
  Scenario grid;
  const WorkerId first = grid.add_pilot(10min);
  grid.submit(1);
  grid.wait(10min);
  grid.finish(first, Outcome::returned);
  CHECK(demand(grid, 1, 10min).pilots == 0);
  CHECK(demand(grid, 1, 10min).obstacle == "job 1 needs 12m00s for a pack before the wall time");
  CHECK(grid.holds(grid.add_pilot(10min)).empty());
  CHECK(grid.holds(grid.add_pilot(1h)) == "1.1");
}

TEST_CASE("demand counts only the packs that such a pilot could take now") {
  Scenario grid;
  grid.submit(50, {.needs = {.gpus = 1}});
  grid.submit(50, {.needs = {.os = "windows"}});
  grid.submit(50, {.needs = {.tags = {"desktop"}}});
  grid.submit(50, {.timeout = 2h});
  grid.order(Pause{grid.submit(50)});
  CHECK(demand(grid).pilots == 0);
  CHECK(demand(grid).obstacle.has_value());
  grid.submit(5, {.needs = {.tags = {"cluster"}}});
  CHECK(demand(grid).pilots == 3);
  grid.submit(4, {.needs = {.memory_bytes = 60}});
  CHECK(demand(grid).pilots == 7);
  grid.submit(1'000'000);
  CHECK(demand(grid).pilots == 100);
}

TEST_CASE("a silent pilot is forgotten, but not while it may bring a result") {
  Scenario grid;
  const WorkerId busy = grid.add_pilot(10min);
  grid.submit(1, {.timeout = 9min});
  const WorkerId idle = grid.add_pilot(5min);
  const WorkerId desktop = grid.add_worker();
  CHECK(demand(grid).present.size() == 2);
  for (const WorkerId worker : {busy, idle, desktop}) grid.silence(worker);
  grid.wait(30s);
  CHECK(demand(grid).present.empty());
  CHECK(vanished_pilots(grid.scheduler()).empty());
  grid.wait(1min);
  CHECK(vanished_pilots(grid.scheduler()) == std::vector{idle});
  grid.wait(10min);
  CHECK(vanished_pilots(grid.scheduler()) == std::vector{busy, idle});
}

}  // namespace
}  // namespace traygrid::scheduler
