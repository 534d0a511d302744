// The scheduler's state, in words for people.
#pragma once

#include "master/scheduler/scheduler.hpp"

namespace traygrid::scheduler {

// Whether to say why an owner has taken a machine back.
enum class Detail { discreet, with_owners_reasons };

// Why the packs of an unfinished job wait.
Explanation explain(const Scheduler& scheduler, const Job& job, Detail detail = Detail::discreet);

WorkerStatus describe(const Scheduler& scheduler, const Worker& worker, Detail detail = Detail::discreet);

}  // namespace traygrid::scheduler
