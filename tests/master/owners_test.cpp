#include <doctest/doctest.h>

#include "master/scheduler/explain.hpp"
#include "tests/master/scenario.hpp"

namespace traygrid::scheduler {
namespace {

using namespace std::chrono_literals;

Withholding typing() { return {.reason = "somebody is typing"}; }

WorkerId add_desktop(Scenario& grid) {
  const WorkerId desktop = grid.add_worker();
  grid.change_profile(desktop, [](WorkerProfile& profile) { profile.always_on = false; });
  return desktop;
}

TEST_CASE("a withheld worker gets no packs, and says why") {
  Scenario grid;
  const WorkerId desktop = add_desktop(grid);
  grid.withhold(desktop, typing());
  const JobId job = grid.submit(1);
  grid.wait(1min);
  CHECK(grid.holds(desktop).empty());
  CHECK(grid.state(desktop) == WorkerState::in_use);
  CHECK(grid.why(job).ends_with("w1 is with its owner"));
  CHECK(explain(grid.scheduler(), grid.scheduler().book().job(job), Detail::with_owners_reasons)
            .reason.ends_with("w1 is in use (somebody is typing)"));

  grid.withhold(desktop, Withholding{.paused = true, .reason = "until resumed"});
  CHECK(grid.state(desktop) == WorkerState::paused);
  grid.withhold(desktop, {});
  CHECK(grid.holds(desktop) == "1.1");
}

TEST_CASE("a command stays frozen while the owner is there, and then goes on") {
  Scenario grid;
  const WorkerId desktop = add_desktop(grid);
  const JobId job = grid.submit(2);
  grid.withhold(desktop, typing());
  grid.wait(1h);
  CHECK(grid.holds(desktop) == "1.1f");
  CHECK(grid.job(job).packs.waiting == 2);
  grid.withhold(desktop, {});
  CHECK(grid.holds(desktop) == "1.1");
}

TEST_CASE("a pack that may not be copied moves on after ten frozen minutes, and spends no retry") {
  Scenario grid;
  const WorkerId desktop = add_desktop(grid);
  const JobId job = grid.submit(1, {.retries = 0, .duplicates = false});
  const WorkerId node = grid.add_worker();
  grid.withhold(desktop, typing());
  grid.wait(9min);
  CHECK(grid.holds(desktop) == "1.1f");
  grid.wait(2min);
  CHECK(grid.holds(desktop).empty());
  CHECK(grid.holds(node) == "1.1");
  grid.finish(node);
  CHECK(grid.job(job).state == JobState::done);
}

TEST_CASE("a pack that was evicted twice waits for an always-on worker, for as long as there is one") {
  Scenario grid;
  const WorkerId node = grid.add_worker();
  const WorkerId desktop = add_desktop(grid);
  grid.submit(2);
  REQUIRE(grid.holds(desktop) == "1.2");
  grid.finish(desktop, Outcome::returned);
  CHECK(grid.holds(desktop) == "1.2");
  grid.finish(desktop, Outcome::returned);
  CHECK(grid.holds(desktop).empty());
  CHECK(grid.state(desktop) == WorkerState::ready);

  SUBCASE("it gets its turn there") {
    grid.finish(node);
    CHECK(grid.holds(node) == "1.2");
  }
  SUBCASE("it takes a desktop when that worker goes") {
    grid.order(SetMode{node, Mode::draining});
    grid.wait(10s);
    CHECK(grid.holds(desktop) == "1.2");
  }
}

TEST_CASE("a worker that offers more keeps its packs and gets others") {
  Scenario grid;
  const WorkerId desktop = add_desktop(grid);
  grid.submit(3);
  grid.change_profile(desktop, [](WorkerProfile& profile) { profile.hardware.cpus = 2; });
  CHECK(grid.holds(desktop) == "1.1 1.2");
}

}  // namespace
}  // namespace traygrid::scheduler
