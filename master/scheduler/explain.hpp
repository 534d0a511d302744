// The scheduler's state, in words for people.
#pragma once

#include "master/scheduler/scheduler.hpp"

namespace traygrid::scheduler {

// Why the packs of an unfinished job wait.
Explanation explain(const Scheduler& scheduler, const Job& job);

WorkerStatus describe(const Scheduler& scheduler, const Worker& worker);

}  // namespace traygrid::scheduler
