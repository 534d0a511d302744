// Counts the workers, and their cores and GPUs. Any thread may call.
#pragma once

#include <mutex>

#include "master/coordinator.hpp"
#include "master/reports.hpp"

namespace traygrid {

class Census {
 public:
  explicit Census(Coordinator& coordinator) : coordinator_(coordinator) {}

  // Counting holds up the scheduler, so a count is used again for a hundred times as long as it took.
  Pool pool();

 private:
  Coordinator& coordinator_;
  std::mutex mutex_;
  Pool last_;
  std::chrono::steady_clock::time_point good_until_;
};

}  // namespace traygrid
