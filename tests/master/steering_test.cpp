#include <doctest/doctest.h>

#include "tests/master/scenario.hpp"

namespace traygrid::scheduler {
namespace {

TEST_CASE("a pause frees the slots, and the packs go on where they were") {
  Scenario grid;
  const WorkerId worker = grid.add_worker();
  const JobId paused = grid.submit(2);
  grid.submit(1);
  grid.order(Pause{paused});
  CHECK(grid.holds(worker) == "1.1f 2.1");
  CHECK(grid.job(paused).state == JobState::paused);
  CHECK(grid.job(paused).packs.running == 0);
  grid.order(Resume{paused});
  grid.finish(worker);
  CHECK(grid.holds(worker) == "1.1");
}

TEST_CASE("a higher priority takes only the slots that it needs, from the youngest") {
  Scenario grid;
  const WorkerId worker = grid.add_worker(2);
  const JobId low = grid.submit(3);
  grid.submit(1, {.priority = 1});
  CHECK(grid.holds(worker) == "1.1 1.2f 2.1");
  grid.order(SetPriority{low, 2});
  CHECK(grid.holds(worker) == "1.1 1.2 2.1f");
}

TEST_CASE("a free slot is used before anyone is displaced") {
  Scenario grid;
  const WorkerId busy = grid.add_worker();
  grid.submit(1);
  const WorkerId idle = grid.add_worker();
  grid.submit(1, {.priority = 1});
  CHECK(grid.holds(busy) == "1.1");
  CHECK(grid.holds(idle) == "2.1");
}

TEST_CASE("a pack whose memory is needed is handed back at no cost") {
  Scenario grid;
  const WorkerId worker = grid.add_worker(1, 100);
  const JobId low = grid.submit(1, {.needs = {.memory_bytes = 60}});
  grid.submit(1, {.needs = {.memory_bytes = 60}, .priority = 1});
  CHECK(grid.holds(worker) == "2.1");
  grid.finish(worker);
  grid.finish(worker);
  CHECK(grid.job(low).state == JobState::done);
}

TEST_CASE("a job waits for the one that it comes after, and shares its failure") {
  Scenario grid;
  const WorkerId worker = grid.add_worker(2);
  const JobId second = grid.submit(1, {.after = {grid.submit(1)}});
  const JobId fourth = grid.submit(1, {.after = {grid.submit(1, {.after = {second}})}});
  CHECK(grid.holds(worker) == "1.1");
  grid.finish(worker);
  CHECK(grid.holds(worker) == "2.1");
  grid.order(Cancel{second});
  CHECK(grid.job(fourth).state == JobState::failed);
}

TEST_CASE("a job waits for all that it comes after") {
  Scenario grid;
  const WorkerId worker = grid.add_worker(3);
  const JobId last = grid.submit(1, {.after = {grid.submit(1), grid.submit(1)}});
  grid.finish(worker);
  CHECK(grid.why(last).find("after job 2") != std::string::npos);
  grid.finish(worker);
  CHECK(grid.holds(worker) == "3.1");
}

TEST_CASE("a pack begins when that of its index is done, and goes ahead of those that wait") {
  Scenario grid;
  const WorkerId slow = grid.add_worker();
  const WorkerId quick = grid.add_worker();
  const JobId source = grid.submit(2, {.retries = 0, .duplicates = false});
  const JobId consumer = grid.submit(2, {.upstream = {{source}}});
  CHECK(grid.why(consumer) == "its packs wait for those of job 1");
  grid.finish(quick);
  CHECK(grid.holds(quick) == "2.2");

  grid.finish(slow, Outcome::failed);
  CHECK(grid.job(consumer).state == JobState::running);
  grid.finish(quick);
  CHECK(grid.job(consumer).state == JobState::failed);
  CHECK(grid.job(consumer).packs.done == 1);
}

TEST_CASE("a draining worker finishes its packs, and a disabled one hands them back") {
  Scenario grid;
  const WorkerId worker = grid.add_worker(2);
  const JobId job = grid.submit(9);
  grid.order(SetMode{worker, Mode::draining});
  grid.finish(worker);
  CHECK(grid.holds(worker) == "1.2");
  CHECK(grid.why(job) == "the workers that could run it take no packs of it: w1 is draining");
  grid.order(SetMode{worker, Mode::disabled});
  CHECK(grid.holds(worker).empty());
  grid.order(SetMode{worker, Mode::enabled});
  CHECK(grid.holds(worker).starts_with("1.2 1.3"));
}

TEST_CASE("a reserved worker serves one job until that ends") {
  Scenario grid;
  const WorkerId worker = grid.add_worker(2);
  grid.order(Reserve{worker, grid.submit(1)});
  grid.submit(1);
  CHECK(grid.holds(worker) == "1.1");
  grid.finish(worker);
  CHECK(grid.holds(worker) == "2.1");
}

TEST_CASE("a removed worker's packs go elsewhere at once") {
  Scenario grid;
  const WorkerId removed = grid.add_worker();
  grid.submit(1);
  const WorkerId heir = grid.add_worker();
  grid.order(RemoveWorker{removed});
  CHECK(grid.holds(removed).empty());
  CHECK(grid.holds(heir) == "1.1");
}

}  // namespace
}  // namespace traygrid::scheduler
