// What an admin has decided about a job, which its owner cannot undo.
#pragma once

#include "master/store/accounts.hpp"

namespace traygrid::store {

// Each records an admin's decision, and throws `forbidden` for a user's that goes against one.
void rule_on_pause(Database& database, JobId job, const Caller& caller, bool paused);
void rule_on_priority(Database& database, JobId job, const Caller& caller, int priority);

}  // namespace traygrid::store
