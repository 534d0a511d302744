// What is wrong with a worker, as far as its profile, its standing and the grid's releases tell.
#pragma once

#include "common/release/messages.hpp"
#include "master/scheduler/roster.hpp"

namespace traygrid::fleet {

// What workers are held against.
struct Releases {
  release::Keyring keyring;
  release::Overview overview;
};

// Fills in the key's problem, and adds to the list of all. Only admins learn why an owner has a machine.
void add_problems(WorkerStatus& status, const scheduler::Worker& worker, scheduler::Time now,
                  const Releases& releases, bool for_admin);

}  // namespace traygrid::fleet
