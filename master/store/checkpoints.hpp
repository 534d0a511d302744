// The checkpoints of commands' packs. A pack has one, which is replaced in a single step, and goes when no
// attempt can follow.
#pragma once

#include "master/scheduler/effects.hpp"
#include "master/store/retention.hpp"

namespace traygrid::store {

// Of two attempts at once, the later one has the say. False if that is not this one.
bool save_checkpoint(Database& database, const scheduler::Attempt& attempt, const std::vector<File>& files);
void add_checkpoints(Database& database, std::vector<Lease>& leases);
Step drop_spent_checkpoints(Database& database);

}  // namespace traygrid::store
