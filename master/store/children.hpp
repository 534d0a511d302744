// Jobs that a plan has started.
//
// The order for a child stands in its parent's plan until the child is done, so a retry can start it anew.
// Then the child's outputs take its place there, and the parent no longer needs the child.
#pragma once

#include "common/protocol/ids.hpp"
#include "master/store/database.hpp"

namespace traygrid::store {

struct Family {
  std::optional<JobId> parent;
  std::vector<JobId> children;
  std::optional<JobId> awaited_child;
};

// It is empty for a job that is not there.
Family family_of(Database& database, JobId job);

// The job's parent, if that waits for it or has ended while it did.
std::optional<JobId> awaiting_parent(Database& database, JobId job);

// Starts the child that the parent's plan orders, if there is one, and has the parent wait for it. Both are
// left ready for `load_job`. Throws bad_input, having changed nothing, for a child that it may not have.
std::optional<JobId> add_child(Database& database, JobId parent);

// Hands the results of a child that is done to its parent, which then no longer waits.
void take_child_results(Database& database, JobId parent, JobId child);

// Takes a job that is being deleted off its parent's list.
void disown_child(Database& database, JobId job);

}  // namespace traygrid::store
