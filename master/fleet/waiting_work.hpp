// The work that waits for lack of machines, and so is worth waking one for.
#pragma once

#include "master/scheduler/scheduler.hpp"

namespace traygrid::fleet {

class WaitingWork {
 public:
  // Takes stock. A job counts once it has had waiting packs at each look for `patience`, unless a worker that
  // could run them idles: whatever holds them back then, it is not the number of machines.
  void look(const scheduler::Scheduler& scheduler, scheduler::Time patience);

  bool is_empty() const { return packs_.empty(); }

  // Sets aside as many packs as the worker would run at once. False if it would run none.
  bool set_aside_for(const scheduler::Scheduler& scheduler, const scheduler::Worker& worker);

 private:
  std::map<JobId, scheduler::Time> waiting_since_;
  std::map<JobId, std::int64_t> packs_;
};

}  // namespace traygrid::fleet
