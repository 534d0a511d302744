// What the master makes of its own link, which all workers share.
#include <doctest/doctest.h>

#include "master/scheduler/pool_view.hpp"
#include "tests/master/scenario.hpp"

namespace traygrid::scheduler {
namespace {

using namespace std::chrono_literals;

struct ThirtyWorkers {
  ThirtyWorkers() {
    while (workers.size() < 30) workers.push_back(grid.add_worker());
  }

  // The first `count` workers each move so many bytes in a second.
  void transfer(std::size_t count, std::uint64_t bytes) {
    for (std::size_t i = 0; i < count; ++i) grid.transfer(workers[i], bytes, 1);
  }

  PlanInput next_plan() {
    const JobId job = grid.submit_app();
    PlanInput input;
    const Scheduler& scheduler = grid.scheduler();
    describe_pool(scheduler.book(), scheduler.roster(), scheduler.book().job(job), input);
    return input;
  }

  static double link_of(const PlanInput& input, WorkerId worker) {
    return std::ranges::find(input.slots, worker.value, &Slot::worker)->link_bytes_per_second;
  }

  // Each pack reads what a link of 10 Gbit/s carries in a second.
  void plan_packs(std::uint64_t expected_bytes) {
    grid.submit_app();
    const std::vector packs(workers.size(), PlannedPack{.bytes = 1'170'000'000});
    grid.finish(planner,
                Report{.planned_packs = std::ssize(packs), .packs = packs, .expected_bytes = expected_bytes});
  }

  std::vector<WorkerId> busy_workers() {
    std::vector<WorkerId> busy;
    std::ranges::copy_if(workers, std::back_inserter(busy),
                         [&](WorkerId worker) { return !grid.holds(worker).empty(); });
    return busy;
  }

  Scenario grid;
  const WorkerId planner = grid.add_planner();
  std::vector<WorkerId> workers;
};

TEST_CASE_FIXTURE(ThirtyWorkers, "a link that has held many workers back is the master's, and not theirs") {
  CHECK(next_plan().link_bytes_per_second == doctest::Approx(1.17e9));
  transfer(20, 10'000'000);
  grid.transfer(workers.back(), 1'000'000, 1);
  const PlanInput crowded = next_plan();
  CHECK(crowded.link_bytes_per_second == doctest::Approx(201e6));
  CHECK(link_of(crowded, workers.front()) == usual_link_bytes_per_second);
  CHECK(link_of(crowded, workers.back()) == doctest::Approx(1e6));

  transfer(1, 117'000'000);
  CHECK(next_plan().link_bytes_per_second == doctest::Approx(201e6));
  grid.wait(11min);
  const PlanInput later = next_plan();
  CHECK(later.link_bytes_per_second == doctest::Approx(201e6));
  CHECK(link_of(later, workers.back()) == usual_link_bytes_per_second);
}

TEST_CASE_FIXTURE(ThirtyWorkers, "workers that are as slow in a small group have slow links of their own") {
  transfer(30, 10'000'000);
  next_plan();
  transfer(4, 10'000'000);
  const PlanInput input = next_plan();
  CHECK(input.link_bytes_per_second == doctest::Approx(300e6));
  CHECK(link_of(input, workers.front()) == doctest::Approx(10e6));
}

TEST_CASE_FIXTURE(ThirtyWorkers, "a master's link that holds nobody back is trusted with more") {
  transfer(30, 117'000'000);
  CHECK(next_plan().link_bytes_per_second == doctest::Approx(2.34e9));
}

TEST_CASE_FIXTURE(ThirtyWorkers,
                  "packs whose results outweigh their inputs begin in turn, until one has ended") {
  plan_packs(100'000'000'000);
  CHECK(busy_workers().size() == 1);
  grid.wait(2s);
  CHECK(busy_workers().size() > 1);
  CHECK(busy_workers().size() < 6);
  grid.finish(busy_workers().front(), Outcome::done, 2s);
  grid.wait(1s);
  grid.wait(1s);
  CHECK(busy_workers().size() == 29);
}

TEST_CASE_FIXTURE(ThirtyWorkers, "packs with light results all begin at once") {
  plan_packs(1'000'000);
  CHECK(busy_workers().size() == 30);
}

}  // namespace
}  // namespace traygrid::scheduler
