// What the scheduler is told of a result.
#pragma once

#include "master/scheduler/scheduler.hpp"
#include "master/store/database.hpp"

namespace traygrid {

scheduler::Report report_of(store::Database& database, const scheduler::Attempt& attempt,
                            const Result& result, bool needs_digest);

// Rewrites the result of a pack that could not have one of its blobs. A lost input fails the pack for good,
// with its name, unless it `may_be_mended` at any moment. Anything else is being made again, so the pack only
// goes back.
void judge_loss(store::Database& database, const scheduler::Attempt& attempt, const scheduler::Terms& job,
                bool may_be_mended, Result& result);

}  // namespace traygrid
