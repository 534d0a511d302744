// What other programs use. Windows forgets the time of a process that has ended, so packs' time cannot be
// taken from the machine's total. The other processes' is added up instead.
#pragma once

#include <map>

#include "worker/idle/sensor/load.hpp"

namespace traygrid::idle {

class LoadSampler {
 public:
  LoadSample sample();

 private:
  std::map<std::pair<int, std::int64_t>, std::int64_t> ticks_;  // Of other processes, by id and birth.
  double others_ticks_ = 0;
};

}  // namespace traygrid::idle
