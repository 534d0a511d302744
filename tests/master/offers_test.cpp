#include "master/scheduler/offers.hpp"

#include <doctest/doctest.h>

#include "tests/master/scenario.hpp"

namespace traygrid::scheduler {
namespace {

constexpr std::uint64_t megabyte = 1 << 20;

// How many jobs a worker looks at to choose among so many, of which each has its own need of memory.
int jobs_looked_at(int jobs, std::uint64_t memory_bytes) {
  Offers offers;
  for (int job = 1; job <= jobs; ++job)
    offers.add({.id = {job}, .needs = {.memory_bytes = (100 + jobs - job) * megabyte}});
  int looked_at = 0;
  offers.look_through(memory_bytes, [&](JobId /*job*/) {
    ++looked_at;
    return false;
  });
  return looked_at;
}

TEST_CASE("a worker looks at few jobs, however many ask for their own amount of memory") {
  for (const std::uint64_t memory_bytes : {50 * megabyte, 300 * megabyte, 1'000'000 * megabyte}) {
    CHECK(jobs_looked_at(300, memory_bytes) <= 10);
    CHECK(jobs_looked_at(30'000, memory_bytes) <= 40);
  }
}

TEST_CASE("a job that is a little too large for a worker holds up none that just fit") {
  Scenario grid;
  const JobId large = grid.submit(1, {.needs = {.memory_bytes = 101}});
  grid.submit(1, {.needs = {.memory_bytes = 100}});
  grid.submit(1, {.needs = {.memory_bytes = 100}});
  const WorkerId worker = grid.add_worker(1, 100);
  CHECK(grid.holds(worker) == "2.1");
  grid.finish(worker);
  CHECK(grid.holds(worker) == "3.1");
  CHECK(grid.why(large) == "no connected worker has 101 B of memory");
  CHECK(grid.holds(grid.add_worker(1, 101)) == "1.1");
}

}  // namespace
}  // namespace traygrid::scheduler
