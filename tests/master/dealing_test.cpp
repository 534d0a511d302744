// What a plan is told of the pool, and what becomes of the packs that it deals.
#include <doctest/doctest.h>

#include "master/scheduler/pool_view.hpp"
#include "tests/master/scenario.hpp"

namespace traygrid::scheduler {
namespace {

using namespace std::chrono_literals;

struct ThreeWorkers {
  // Each pack is one shard, and is expected to take a second.
  void deal(const std::vector<WorkerId>& workers, std::uint64_t bytes_each = 0) {
    Report report{.planned_packs = std::ssize(workers)};
    for (const WorkerId worker : workers) {
      const auto shard = static_cast<int>(report.packs.size());
      report.packs.push_back({Dealing{{shard}, worker.value, false, 1}, bytes_each});
    }
    grid.finish(planner, report);
  }

  PlanInput pool() const {
    PlanInput input;
    const Scheduler& scheduler = grid.scheduler();
    describe_pool(scheduler.book(), scheduler.roster(), scheduler.book().job(job), input);
    return input;
  }

  Slot slot_of(WorkerId worker) const {
    const std::vector<Slot> slots = pool().slots;
    const auto found = std::ranges::find(slots, worker.value, &Slot::worker);
    return found == slots.end() ? Slot{.speed = 0} : *found;
  }

  Scenario grid;
  const WorkerId planner = grid.add_planner();
  const WorkerId first = grid.add_worker();
  const WorkerId second = grid.add_worker();
  const WorkerId third = grid.add_worker();
  const JobId job = grid.submit_app();
};

TEST_CASE_FIXTURE(ThreeWorkers,
                  "a pack goes to the worker that it is dealt to, which fetches its next meanwhile") {
  deal({third, third, third, second});
  CHECK(grid.holds(first).empty());
  CHECK(grid.holds(second) == "1.4");
  CHECK(grid.holds(third) == "1.1 1.2q");
  CHECK(grid.why(job).find("it uses 2 of the 3 workers") != std::string::npos);
}

TEST_CASE_FIXTURE(ThreeWorkers,
                  "a round shows who is fast and who holds each shard, but chance is not believed") {
  deal({first, second, third});
  CHECK_FALSE(slot_of(first).is_measured);
  grid.finish(first, Outcome::done, 400ms);
  grid.finish(second, Outcome::done, 2s);
  grid.finish(third, Outcome::done, 2200ms);
  CHECK(pool().holders == std::vector{first.value, second.value, third.value});
  CHECK(slot_of(first).is_measured);
  CHECK(slot_of(first).speed > 2);
  CHECK(slot_of(second).speed == doctest::Approx(0.5));
  CHECK(slot_of(third).speed == doctest::Approx(0.5));
}

TEST_CASE_FIXTURE(ThreeWorkers, "a pack that waited for its inputs tells of the link, and not of the speed") {
  deal({first, second, third}, 100'000'000);
  grid.finish(first, Outcome::done, 1s);
  grid.transfer(second, 100'000'000, 10);
  grid.finish(second, Report{.runtime = 10s, .waited = 10s});
  CHECK(grid.why(job).find("the network is the limit") != std::string::npos);
  grid.finish(third, Outcome::done, 1s);
  CHECK(slot_of(second).speed == slot_of(first).speed);
  CHECK(slot_of(second).link_bytes_per_second == doctest::Approx(1e7));
  grid.wait(11min);
  CHECK(slot_of(second).link_bytes_per_second == usual_link_bytes_per_second);
}

TEST_CASE_FIXTURE(ThreeWorkers, "a worker that a copy overtakes is thought slow, but not for ever") {
  deal({first, second});
  grid.wait(1s);
  grid.finish(first, Outcome::done, 1s);
  CHECK(grid.holds(first).empty());
  grid.wait(2s);
  const WorkerId helper = grid.holds(first).empty() ? third : first;
  CHECK(grid.holds(helper) == "1.2");
  grid.wait(1s);
  grid.finish(helper, Outcome::done, 1s);
  CHECK(slot_of(second).speed < slot_of(first).speed / 4);
  grid.wait(11min);
  CHECK(slot_of(second).speed == slot_of(first).speed);
}

TEST_CASE_FIXTURE(ThreeWorkers, "nobody waits to help a worker that has fallen far behind") {
  deal({first, second, second, second});
  grid.wait(2500ms);
  grid.finish(first, Outcome::done, 1s);
  CHECK(grid.holds(first) == "1.4");
}

TEST_CASE_FIXTURE(ThreeWorkers, "a pack that has failed on its own worker goes to another at once") {
  deal({first});
  grid.finish(first, Outcome::failed);
  CHECK(grid.holds(second) + grid.holds(third) == "1.1");
}

TEST_CASE_FIXTURE(ThreeWorkers, "a result that crawls up a slow link is computed again") {
  deal({first, second});
  grid.finish(first, Outcome::done, 1s);
  grid.begin_upload(second);
  grid.wait(2s);
  CHECK(grid.holds(first) + grid.holds(third) == "");
  grid.wait(1s);
  CHECK(grid.holds(first) + grid.holds(third) == "1.2");
}

TEST_CASE_FIXTURE(ThreeWorkers,
                  "the more a helper must fetch, the longer it leaves a pack to its own worker") {
  deal({first, first, first}, 1'000'000'000);
  grid.wait(15s);
  CHECK(grid.holds(second) + grid.holds(third) == "");
  grid.wait(10s);
  CHECK(grid.holds(second) + grid.holds(third) != "");
}

TEST_CASE_FIXTURE(ThreeWorkers,
                  "a plan is not told of workers that are in use, or long busy with another job") {
  grid.withhold(third, Withholding{.reason = "typing"});
  grid.submit(1, {.owner = "bob"});
  const WorkerId busy = grid.holds(first).empty() ? second : first;
  CHECK(pool().slots.size() == 2);
  grid.wait(10s);
  CHECK(pool().slots.size() == 1);
  CHECK(slot_of(busy).speed == 0);
}

}  // namespace
}  // namespace traygrid::scheduler
