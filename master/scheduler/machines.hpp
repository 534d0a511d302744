// Counts the machines that some workers run on, for each machine has one vote among a pack's replicas.
#pragma once

#include <vector>

#include "master/scheduler/roster.hpp"

namespace traygrid::scheduler {

class Machines {
 public:
  // Counting stops at `wanted`, so a large pool costs no more than a small one.
  explicit Machines(int wanted) : wanted_(wanted) {}

  // Returns the worker that was counted for the same machine, if there is one.
  const Worker* add(const Worker& worker) {
    for (const Worker* counted : counted_) {
      if (is_same_machine(counted->offer.profile.machine, worker.offer.profile.machine)) return counted;
    }
    if (!suffice()) counted_.push_back(&worker);
    return nullptr;
  }

  int count() const { return static_cast<int>(counted_.size()); }
  bool suffice() const { return count() >= wanted_; }

 private:
  int wanted_;
  std::vector<const Worker*> counted_;
};

}  // namespace traygrid::scheduler
