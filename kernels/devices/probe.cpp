#include "kernels/devices/probe.hpp"

#include <algorithm>
#include <chrono>
#include <functional>
#include <utility>
#include <vector>

#include "common/base/error.hpp"
#include "kernels/devices/cpu/cpu.hpp"
#include "kernels/devices/gpu/gpu.hpp"
#include "kernels/devices/parallel.hpp"

namespace traygrid::embedded {
std::string_view probe_source();
std::string_view probe_fatbin();
}  // namespace traygrid::embedded

namespace traygrid {
namespace {

using Seconds = std::chrono::duration<double>;

// Each step takes x to term - x, so an odd number of steps does too, with no rounding.
constexpr float factor = -1;
constexpr float term = 3;

constexpr Seconds clock_tick{1e-6};  // A device may time a short run as zero.

// Takes every value through `steps` steps, and says how long the arithmetic took.
using Run = std::function<Seconds(std::vector<float>& values, int steps)>;

double checked_gflops(const Run& run, std::size_t count, int steps) {
  std::vector<float> values(count);
  for (std::size_t i = 0; i < count; ++i) values[i] = static_cast<float>(i);
  const Seconds time = std::max(run(values, steps), clock_tick);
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
  constexpr int fewest_steps = 15;
  double best = checked_gflops(run, count, fewest_steps);  // The first run may also start threads or compile.
  for (int steps = fewest_steps; steps < most_steps; steps = 4 * steps + 3) {
    const double before = std::exchange(best, std::max(best, checked_gflops(run, count, steps)));
    // While the rate still leaps, the time is that of waking the threads, however long it is.
    const bool level = steps > fewest_steps && best < 2 * before;
    if (level && 2e-9 * static_cast<double>(count) * steps / best > long_enough_seconds) break;
  }
  return best;
}

double probe_cpu(int threads) {
  constexpr int items_per_thread = 8;
  constexpr std::size_t share = cpu::probe_values;
  const int items = threads * items_per_thread;
  const Run run = [&](std::vector<float>& values, int steps) -> Seconds {
    const auto start = std::chrono::steady_clock::now();
    parallel_for(threads, items, [&](int item, int /*thread*/) {
      cpu::multiply_add(std::span(values).subspan(item * share, share), factor, term, steps);
    });
    return std::chrono::steady_clock::now() - start;
  };
  return best_gflops(run, items * share);
}

double probe_gpu(Gpu& gpu) {
  constexpr int threads = 1 << 17;  // Enough to fill the largest cards.
  constexpr std::size_t count = std::size_t{threads} * 4;
  const auto program = gpu.load({embedded::probe_source(), embedded::probe_fatbin()});
  const auto kernel = program->kernel("multiply_add");
  const auto buffer = gpu.allocate(count * sizeof(float));
  const int group_threads = std::min(gpu.max_group_threads(*kernel), 128);
  const Run run = [&](std::vector<float>& values, int steps) {
    const GpuGrid grid{threads / group_threads, 1, group_threads, static_cast<double>(steps)};
    buffer->write(0, std::as_bytes(std::span(values)));
    const Seconds time = gpu.time_kernels([&] {
      gpu.launch(*kernel, grid, {buffer.get(), factor, term, steps});
    });
    buffer->read(0, std::as_writable_bytes(std::span(values)));
    return time;
  };
  return best_gflops(run, count);
}

}  // namespace

double probe(Device& device) { return device.gpu() ? probe_gpu(*device.gpu()) : probe_cpu(device.threads()); }

}  // namespace traygrid
