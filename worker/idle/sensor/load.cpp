#include "worker/idle/sensor/load.hpp"

#include <algorithm>

namespace traygrid::idle {
namespace {

using namespace std::chrono_literals;

constexpr auto load_window = 15s;
constexpr auto shortest_load_window = 4s;
constexpr auto memory_window = 1min;

}  // namespace

void LoadMeter::read(const LoadSample& latest, MachineReadings& readings) {
  samples_.push_back(latest);
  while (latest.time - samples_.front().time > memory_window) samples_.pop_front();
  readings.free_memory = std::ranges::min(samples_, {}, &LoadSample::free_memory).free_memory;
  const auto& first = *std::ranges::lower_bound(samples_, latest.time - load_window, {}, &LoadSample::time);
  if (latest.time - first.time < shortest_load_window || latest.all_ticks <= first.all_ticks) return;
  readings.others_load =
      std::clamp((latest.others_ticks - first.others_ticks) / (latest.all_ticks - first.all_ticks), 0.0, 1.0);
}

}  // namespace traygrid::idle
