// Plays a job through the real scheduler on a simulated pool of unequal machines that come and go, and
// compares its finishing time with the ideal: all work, divided by all speed. Time is simulated, so the
// figures repeat exactly.

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>
#include <utility>

#include "common/program.hpp"
#include "tests/master/scenario.hpp"

namespace traygrid::scheduler {
namespace {

using namespace std::chrono_literals;

constexpr int machine_count = 120;
constexpr Seconds pack_work = 1h;   // At speed 1.
constexpr Seconds mean_stay = 10h;  // A tenth of the machines vanish each hour, and others like them join.
constexpr Time step = 250ms;
constexpr int seeds = 5;

struct Machine {
  double speed = 1;
  std::mt19937 random;  // Its own, so that its fate does not depend on which other machines there are.
  WorkerId id;
  Seconds leaves{};
  std::optional<AttemptId> attempt;
  Time began{};
};

void join(Scenario& grid, Machine& machine, Time now) {
  machine.id = grid.add_worker();
  machine.leaves = now + mean_stay * std::exponential_distribution()(machine.random);
}

void advance(Scenario& grid, Machine& machine, Time now) {
  if (now >= machine.leaves) {
    grid.silence(machine.id);
    join(grid, machine, now);
  }
  const auto attempt = grid.running_on(machine.id);
  if (attempt && attempt == machine.attempt && now - machine.began >= pack_work / machine.speed) {
    grid.finish(machine.id, Outcome::done, now - machine.began);
  }
  if (std::exchange(machine.attempt, grid.running_on(machine.id)) != machine.attempt) machine.began = now;
}

Seconds finishing_time(const std::vector<double>& speeds, std::int64_t packs, unsigned seed) {
  Scenario grid;
  std::vector<Machine> machines;
  for (const double speed : speeds)
    join(grid, machines.emplace_back(Machine{speed, std::mt19937(seed * 1000UL + machines.size())}), {});
  const JobId job = grid.submit(packs);
  Time now{};
  for (; grid.job(job).state != JobState::done; now += step) {
    for (Machine& machine : machines) advance(grid, machine, now);
    grid.wait(step);
  }
  return now;
}

int report() {
  fmt::print("packs   ideal   over the ideal, worst of {}   cost of one more machine of speed 1, worst\n",
             seeds);
  for (const std::int64_t packs : {2000, 10'000}) {
    double worst_excess = -1;
    double worst_cost = -1;
    Seconds ideal{};
    for (unsigned seed = 1; seed <= seeds; ++seed) {
      std::vector<double> speeds(machine_count);
      for (int i = 0; i < machine_count; ++i) speeds[i] = 1 + 99.0 * i / (machine_count - 1);
      std::ranges::shuffle(speeds, std::mt19937(seed));
      ideal = pack_work * static_cast<double>(packs) / std::accumulate(speeds.begin(), speeds.end(), 0.0);
      const Seconds time = finishing_time(speeds, packs, seed);
      speeds.push_back(1);
      worst_excess = std::max(worst_excess, time / ideal - 1);
      worst_cost = std::max(worst_cost, finishing_time(speeds, packs, seed) / time - 1);
    }
    fmt::print("{:5}  {:5.0f} s  {:24.1f} %  {:40.1f} %\n", packs, ideal.count(), 100 * worst_excess,
               100 * worst_cost);
  }
  return exit_status::done;
}

}  // namespace
}  // namespace traygrid::scheduler

int main() { return traygrid::run_program("bench-pool", traygrid::scheduler::report); }
