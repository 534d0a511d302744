#include "kernels/devices/probe.hpp"

#include <algorithm>
#include <chrono>
#include <functional>
#include <vector>

#include "common/base/error.hpp"
#include "kernels/devices/cpu/cpu.hpp"
#include "kernels/devices/parallel.hpp"

namespace traygrid {
namespace {

using Seconds = std::chrono::duration<double>;

// Each step takes x to term - x, so an odd number of steps does too, with no rounding.
constexpr float factor = -1;
constexpr float term = 3;

// Takes every value through `steps` steps, and says how long the arithmetic took.
using Run = std::function<Seconds(std::vector<float>& values, int steps)>;

Seconds time_of(const std::function<void()>& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::steady_clock::now() - start;
}

double checked_gflops(const Run& run, std::size_t count, int steps) {
  std::vector<float> values(count);
  for (std::size_t i = 0; i < count; ++i) values[i] = static_cast<float>(i);
  const Seconds time = run(values, steps);
  for (std::size_t i = 0; i < count; ++i) {
    const float expected = term - static_cast<float>(i);
    if (values[i] != expected) {
      throw unavailable("it computed {} where {} is right: check its driver and cooling", values[i],
                        expected);
    }
  }
  return 2e-9 * static_cast<double>(count) * steps / time.count();
}

// Makes the run longer until it can be timed well, and returns the best rate seen.
double best_gflops(const Run& run, std::size_t count) {
  constexpr double long_enough_seconds = 0.005;
  constexpr int most_steps = 1 << 24;
  double best = 0;
  for (int steps = 15; steps < most_steps; steps = 4 * steps + 3) {
    best = std::max(best, checked_gflops(run, count, steps));
    if (2e-9 * static_cast<double>(count) * steps / best > long_enough_seconds) break;
  }
  return best;
}

double probe_cpu(int threads) {
  constexpr int items_per_thread = 8;
  const int items = threads * items_per_thread;
  const Run run = [&](std::vector<float>& values, int steps) {
    return time_of([&] {
      parallel_for(threads, items, [&](int item, int) {
        const auto share =
            std::span(values).subspan(item * std::size_t{cpu::probe_values}, cpu::probe_values);
        cpu::multiply_add(share, factor, term, steps);
      });
    });
  };
  return best_gflops(run, items * std::size_t{cpu::probe_values});
}

}  // namespace

double probe(Device& device) { return probe_cpu(device.threads()); }

}  // namespace traygrid
