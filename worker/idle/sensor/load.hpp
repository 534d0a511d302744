// What other programs have used of late.
#pragma once

#include <deque>

#include "worker/idle/readings.hpp"

namespace traygrid::idle {

struct LoadSample {
  double all_ticks = 0;  // Of all cores, busy or not, since any fixed moment.
  double others_ticks = 0;
  double free_memory = 1;  // The share that is available now.
  std::chrono::steady_clock::time_point time = std::chrono::steady_clock::now();
};

class LoadMeter {
 public:
  // Fills in the load, as an average over some seconds, and the memory, as the least of a minute. Packs that
  // are stopped for either therefore do not start again at once.
  void read(const LoadSample& latest, MachineReadings& readings);

 private:
  std::deque<LoadSample> samples_;
};

}  // namespace traygrid::idle
