// How many pilots the waiting work would fill, and which ones will not come back.
#pragma once

#include "common/protocol/pilots.hpp"
#include "master/scheduler/scheduler.hpp"

namespace traygrid::scheduler {

// All but the URLs. It looks at the pilots and at lines of jobs, and at no more packs than it counts.
Demand demand_for(const Scheduler& scheduler, const DemandRequest& request);

// Where no connected worker can run the job, adds whether one of these kinds of pilot will.
Explanation mention_pilots(Explanation explanation, const Book& book, const Job& job,
                           const std::vector<WorkerProfile>& kinds);

// Those that have been silent for three lease time-outs, unless they may yet bring a result.
std::vector<WorkerId> vanished_pilots(const Scheduler& scheduler);

}  // namespace traygrid::scheduler
