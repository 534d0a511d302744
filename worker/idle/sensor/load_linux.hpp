// What other programs use, and where the power comes from.
#pragma once

#include <sys/types.h>

#include <deque>
#include <filesystem>

#include "worker/idle/readings.hpp"

namespace traygrid::idle {

// The agent and all its descendants.
std::vector<pid_t> own_processes();

class LoadMeter {
 public:
  // Fills in the load, as an average over some seconds, and the memory, as the least of a minute. Packs that
  // are stopped for either therefore do not start again at once.
  void read(MachineReadings& readings);

 private:
  struct Sample {
    std::chrono::steady_clock::time_point time;
    double all_ticks = 0;
    double others_ticks = 0;
    double free_memory = 1;
  };

  std::deque<Sample> samples_;
};

// `supplies` is /sys/class/power_supply.
bool is_on_battery(const std::filesystem::path& supplies);

}  // namespace traygrid::idle
