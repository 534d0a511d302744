// What a plan step is told of the workers, so that it can deal its packs out to them.
#pragma once

#include "master/scheduler/book.hpp"
#include "master/scheduler/roster.hpp"

namespace traygrid::scheduler {

// Fills in all of `input` that concerns the pool. A job with replicas gets only the counts, since each of its
// packs runs on several workers.
void describe_pool(const Book& book, const Roster& roster, const Job& job, PlanInput& input);

}  // namespace traygrid::scheduler
