#include <doctest/doctest.h>

#include "tests/master/scenario.hpp"

namespace traygrid::scheduler {
namespace {

using namespace std::chrono_literals;

// Two workers that have each computed two shards: `left` 10 and 13, and `right` 11 and 12.
struct AfterFirstRound {
  AfterFirstRound() {
    grid.submit_app();
    plan({10, 11, 12, 13});
    for (const WorkerId worker : {right, left, right, left}) grid.finish(worker);
  }

  void plan(const std::vector<std::optional<int>>& shards) {
    Report report{.planned_packs = std::ssize(shards)};
    for (const auto& shard : shards)
      report.packs.push_back({shard ? std::optional(Dealing{{*shard}}) : std::nullopt});
    grid.finish(planner, report);
  }

  Scenario grid;
  const WorkerId planner = grid.add_planner();
  const WorkerId left = grid.add_worker();
  const WorkerId right = grid.add_worker();
};

TEST_CASE_FIXTURE(AfterFirstRound, "shards return to their workers, also after a round without any") {
  plan({std::nullopt});
  grid.finish(left);
  plan({11, 12, 13, 10});
  CHECK(grid.holds(left) == "1.3");
  CHECK(grid.holds(right) == "1.1");
  grid.finish(left);
  grid.finish(right);
  CHECK(grid.holds(left) == "1.4");
  CHECK(grid.holds(right) == "1.2");
}

TEST_CASE_FIXTURE(AfterFirstRound, "a worker takes another's shard once it has idled, and then keeps it") {
  plan({10, 11, 12, 13});
  grid.wait(8s);
  grid.finish(left, Outcome::done, 8s);
  grid.finish(left, Outcome::done, 8s);
  grid.wait(1s);
  CHECK(grid.holds(left).empty());
  grid.wait(1s);
  CHECK(grid.holds(left) == "1.3");
  grid.finish(left);
  grid.finish(right);
  plan({12, 11});
  CHECK(grid.holds(left) == "1.1");
  CHECK(grid.holds(right) == "1.2");
}

TEST_CASE_FIXTURE(AfterFirstRound, "a newcomer waits once in a round, and not before each pack") {
  const WorkerId newcomer = grid.add_worker();
  plan({10, 11, 12, 13});
  CHECK(grid.holds(newcomer).empty());
  grid.wait(Shards::patience);
  CHECK(grid.holds(newcomer) == "1.4");
  grid.finish(newcomer);
  CHECK(grid.holds(newcomer) == "1.3");
}

TEST_CASE_FIXTURE(AfterFirstRound, "nobody waits for the shards of a worker that has gone") {
  grid.silence(right);
  grid.wait(30s);
  plan({11, 10});
  CHECK(grid.holds(left) == "1.2");
  grid.finish(left);
  CHECK(grid.holds(left) == "1.1");
}

}  // namespace
}  // namespace traygrid::scheduler
