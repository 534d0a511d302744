#include <doctest/doctest.h>

#include "tests/master/scenario.hpp"

namespace traygrid::scheduler {
namespace {

using namespace std::chrono_literals;

const Execution unfreezable{.can_freeze = false};

int cores_of(const Scenario& grid, const std::string& user) {
  return grid.scheduler().book().shares().standing_of(user).cores;
}

TEST_CASE("a colleague's pack gets the slot of the youngest long one at once") {
  Scenario grid;
  const WorkerId worker = grid.add_worker(2);
  grid.submit(10);
  grid.wait(1h);
  grid.submit(3, {.owner = "bob"});
  grid.wait(1s);
  CHECK(grid.holds(worker) == "1.1 1.2f 2.1");
}

TEST_CASE("a frozen pack stays so while the colleague has more, even on a single slot") {
  Scenario grid;
  const WorkerId worker = grid.add_worker();
  grid.submit(10);
  grid.wait(5s);
  grid.submit(2, {.owner = "bob"});
  grid.wait(4s);
  CHECK(grid.holds(worker) == "1.1");
  grid.wait(2s);
  CHECK(grid.holds(worker) == "1.1f 2.1");
  grid.finish(worker);
  CHECK(grid.holds(worker) == "1.1f 2.2");
  grid.finish(worker);
  CHECK(grid.holds(worker) == "1.1");
}

TEST_CASE("two long packs on one slot take ever longer turns, whatever their owners' weights") {
  Scenario grid;
  const WorkerId worker = grid.add_worker();
  SUBCASE("equal") {}
  SUBCASE("unequal") { grid.order(SetAllotment{"bob", {.weight = 3}}); }
  grid.submit(1);
  grid.submit(1, {.owner = "bob"});
  int turns = 0;
  for (Time passed{}; passed < 2h; passed += 5s) {
    const std::string before = grid.holds(worker);
    grid.wait(5s);
    if (grid.holds(worker) != before) ++turns;
  }
  CHECK(turns >= 5);
  CHECK(turns <= 25);
}

TEST_CASE("shares follow weights, and the members of a group count as one user") {
  Scenario grid;
  for (int i = 0; i < 3; ++i) grid.add_worker(8);
  grid.order(SetAllotment{"ada", {.weight = 2}});
  grid.order(SetAllotment{"bob", {.group = "optics"}});
  grid.order(SetAllotment{"cy", {.group = "optics"}});
  for (const char* user : {"ada", "bob", "cy"}) grid.submit(100, {.owner = user});
  grid.wait(30s);
  CHECK(cores_of(grid, "ada") == 16);
  CHECK(cores_of(grid, "bob") == 4);
  CHECK(cores_of(grid, "cy") == 4);
}

TEST_CASE("whoever has had the pool alone gets less for a while, and 'why' says so") {
  Scenario grid;
  grid.add_worker(10);
  const JobId heavy = grid.submit(100);
  grid.wait(2h);
  grid.submit(100, {.owner = "bob"});
  grid.wait(30s);
  CHECK(cores_of(grid, "ada") == 2);
  CHECK(
      grid.why(heavy) ==
      "the 1 worker that can run it is busy with this job's other packs, job 2; ada holds 2 cores, and has a "
      "fair share of 2, lowered for having used more than others lately");
  grid.wait(24h);
  CHECK(cores_of(grid, "ada") == 5);
}

TEST_CASE("a pack that can be frozen gives way before a younger one that would be lost") {
  Scenario grid;
  const WorkerId first = grid.add_worker();
  grid.submit(1);
  grid.wait(1min);
  const WorkerId second = grid.add_worker();
  grid.submit(1, {.execution = unfreezable});
  grid.wait(20s);
  grid.submit(1, {.owner = "bob"});
  grid.wait(30s);
  CHECK(grid.holds(first) == "1.1f 3.1");
  CHECK(grid.holds(second) == "2.1");
}

TEST_CASE("a pack is handed back only after the colleague has waited, and only twice") {
  Scenario grid;
  const WorkerId worker = grid.add_worker();
  grid.submit(1, {.execution = unfreezable});
  for (const char* expected : {"2.1", "3.1", "1.1"}) {
    grid.wait(10min);
    grid.submit(1, {.owner = "bob"});
    grid.wait(10s);
    CHECK(grid.holds(worker) == "1.1");
    grid.wait(10s);
    CHECK(grid.holds(worker) == expected);
    grid.finish(worker);
  }
}

TEST_CASE("a user whose work comes in bursts takes the slot back at once, and that costs the other little") {
  Scenario grid;
  const WorkerId worker = grid.add_worker();
  SUBCASE("frozen") { grid.submit(1); }
  SUBCASE("handed back") { grid.submit(1, {.execution = unfreezable}); }
  grid.wait(1h);
  grid.submit(1, {.owner = "bob"});
  grid.wait(20s);
  for (int burst = 0; burst < 5; ++burst) {
    grid.finish(worker);
    CHECK(grid.holds(worker) == "1.1");
    grid.wait(1s);
    const JobId next = grid.submit(1, {.owner = "bob"});
    CHECK(grid.holds(worker).ends_with(fmt::format("{}.1", next)));
  }
}

TEST_CASE("a user whose only pack is frozen gets a turn again, also against one that must be handed back") {
  Scenario grid;
  const WorkerId worker = grid.add_worker();
  grid.submit(1);
  grid.wait(1min);
  grid.submit(1, {.owner = "bob", .execution = unfreezable});
  grid.wait(1min);
  CHECK(grid.holds(worker) == "1.1f 2.1");
  grid.wait(90s);
  CHECK(grid.holds(worker) == "1.1");
}

TEST_CASE("refilling one slot with short packs does not forfeit a claim to more") {
  Scenario grid;
  const WorkerId small = grid.add_worker();
  grid.submit(100, {.owner = "bob"});
  grid.order(SetAllotment{"bob", {.max_cores = 1}});
  grid.submit(100, {.execution = unfreezable});
  grid.add_worker(9);
  grid.order(SetAllotment{"bob", {}});
  for (int pack = 0; pack < 6; ++pack) {
    grid.wait(5s);
    grid.finish(small);
  }
  CHECK(cores_of(grid, "bob") >= 3);
}

TEST_CASE("a pack that wakes after it was replaced is stopped if it would exceed its job's limit") {
  Scenario grid;
  const WorkerId sleeper = grid.add_worker();
  grid.submit(5, {.max_running = 1});
  const WorkerId other = grid.add_worker();
  grid.silence(sleeper);
  grid.wait(1min);
  grid.rouse(sleeper);
  CHECK(grid.holds(sleeper).empty());
  CHECK(grid.holds(other) == "1.1");
}

TEST_CASE("a pack whose memory is needed is handed back, not frozen") {
  Scenario grid;
  const WorkerId worker = grid.add_worker(2, 100);
  grid.submit(2, {.needs = {.memory_bytes = 50}});
  grid.wait(1min);
  grid.submit(1, {.owner = "bob", .needs = {.memory_bytes = 50}});
  grid.wait(20s);
  CHECK(grid.holds(worker) == "1.1 2.1");
}

TEST_CASE("a pack for an idle GPU gets the one core that it lacks") {
  Scenario grid;
  const WorkerId worker = grid.add_worker(2);
  grid.change_profile(worker, [](WorkerProfile& profile) { profile.hardware.gpus = {{.maker = "nvidia"}}; });
  grid.submit(2);
  grid.submit(1, {.owner = "bob", .needs = {.gpus = 1}});
  grid.wait(12s);
  CHECK(grid.holds(worker) == "1.1 1.2f 2.1");
}

TEST_CASE("no share reaches across priorities") {
  Scenario grid;
  const WorkerId worker = grid.add_worker(2);
  grid.submit(2);
  grid.submit(1, {.owner = "bob", .priority = -1});
  grid.wait(5min);
  CHECK(grid.holds(worker) == "1.1 1.2");
}

TEST_CASE("a cap leaves cores idle, freezes what exceeds it, and is explained") {
  Scenario grid;
  const WorkerId worker = grid.add_worker(4);
  grid.order(SetAllotment{"ada", {.max_cores = 3}});
  const JobId job = grid.submit(10);
  CHECK(grid.holds(worker) == "1.1 1.2 1.3");
  grid.order(SetAllotment{"ada", {.max_cores = 2}});
  CHECK(grid.holds(worker) == "1.1 1.2 1.3f");
  CHECK(grid.why(job) == "the admin has capped ada at 2 cores, and their packs hold 2");
  CHECK(grid.why(grid.submit(1, {.needs = {.cpus = 3}})) ==
        "the admin has capped ada at 2 cores, and one pack needs 3");
  grid.finish(worker, Outcome::done, 1ms);
  CHECK(grid.holds(worker) == "1.2 1.3");
  grid.order(SetAllotment{"ada", {}});
  grid.order(Cancel{{2}});
  CHECK(cores_of(grid, "ada") == 4);
}

TEST_CASE("an app's pack takes no more cores than its owner's cap") {
  Scenario grid;
  const WorkerId planner = grid.add_planner();
  grid.add_worker(8);
  grid.order(SetAllotment{"ada", {.max_cores = 3}});
  grid.submit_app();
  grid.finish(planner, {.planned_packs = 5});
  CHECK(cores_of(grid, "ada") <= 3);
  CHECK(cores_of(grid, "ada") > 0);
}

TEST_CASE("a job's own limit admits no queued packs and no copies, and holds up no later job") {
  Scenario grid;
  const WorkerId worker = grid.add_worker(3);
  const JobId limited = grid.submit(100, {.max_running = 2});
  grid.submit(1);
  grid.finish(worker, Outcome::done, 1ms);
  const WorkerId idle = grid.add_worker();
  grid.order(Cancel{{2}});
  grid.wait(1min);
  CHECK(grid.holds(worker) == "1.2 1.3");
  CHECK(grid.holds(idle).empty());
  CHECK(grid.why(limited) == "it may have only 2 packs on workers at once (--max-running)");
}

TEST_CASE("a job that fits is found behind those of many users that do not") {
  Scenario grid;
  for (int user = 0; user < 10; ++user) grid.submit(5, {.owner = std::to_string(user), .needs = {.cpus = 2}});
  grid.add_worker(20);
  grid.order(SetAllotment{"last", {.weight = 0.01}});
  grid.submit(1, {.owner = "last"});
  CHECK(grid.holds(grid.add_worker(3)) == "1.2 11.1");
}

}  // namespace
}  // namespace traygrid::scheduler
