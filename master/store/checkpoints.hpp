// The checkpoints of commands' packs. A pack has one, which is replaced in a single step, and goes when no
// attempt can follow.
#pragma once

#include "common/protocol/live.hpp"
#include "master/scheduler/effects.hpp"
#include "master/store/retention.hpp"

namespace traygrid::store {

// False if a second copy of the pack has saved one with more running time in it.
bool save_checkpoint(Database& database, const scheduler::Attempt& attempt, const Checkpoint& checkpoint);
// Also notes what each attempt begins with.
void add_checkpoints(Database& database, std::vector<Lease>& leases);
void drop_checkpoint(Database& database, JobId job, std::int64_t index);
Step drop_spent_checkpoints(Database& database);

}  // namespace traygrid::store
