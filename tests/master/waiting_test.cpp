#include <doctest/doctest.h>

#include "tests/master/scenario.hpp"

namespace traygrid::scheduler {
namespace {

struct BeingPlanned {
  bool is_planned() const { return grid.running_on(planner).has_value(); }
  void plan_to_wait() { grid.finish(planner, Report{.waits = true}); }

  Scenario grid;
  const WorkerId planner = grid.add_planner();
  const WorkerId worker = grid.add_worker();
  const JobId job = grid.submit_app();
};

TEST_CASE_FIXTURE(BeingPlanned, "a job that waits for input is planned again only once it has news") {
  plan_to_wait();
  grid.wait(std::chrono::minutes(1));
  CHECK(!is_planned());
  CHECK(grid.job(job).state == JobState::waiting);
  CHECK(grid.job(job).waits_for_input);
  CHECK(grid.why(job).starts_with("it waits for input"));

  grid.bring_news(job);
  CHECK(!grid.job(job).waits_for_input);
  grid.finish(planner, Report{.planned_packs = 1});
  CHECK(grid.holds(worker) == "1.1");
}

TEST_CASE_FIXTURE(BeingPlanned, "news that comes during a plan step leads to exactly one more") {
  grid.bring_news(job);
  grid.bring_news(job);
  plan_to_wait();
  REQUIRE(is_planned());
  plan_to_wait();
  CHECK(!is_planned());
}

TEST_CASE_FIXTURE(BeingPlanned, "news that comes during a round costs no plan step of its own") {
  grid.finish(planner, Report{.planned_packs = 1});
  grid.bring_news(job);
  grid.finish(worker);
  plan_to_wait();
  CHECK(!is_planned());
}

TEST_CASE_FIXTURE(BeingPlanned, "a paused job keeps its news for when it is resumed") {
  plan_to_wait();
  grid.order(Pause{job});
  grid.bring_news(job);
  CHECK(!is_planned());
  grid.order(Resume{job});
  CHECK(is_planned());
}

}  // namespace
}  // namespace traygrid::scheduler
