#pragma once

#include "master/scheduler/scheduler.hpp"

namespace traygrid::scheduler {

// Why the packs of an unfinished job wait.
Explanation explain(const Scheduler& scheduler, const Job& job);

}  // namespace traygrid::scheduler
