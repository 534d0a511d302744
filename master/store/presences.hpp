// When each worker was last seen, and the last lines of its log. Both go when the worker is removed.
#pragma once

#include <map>
#include <span>

#include "master/fleet/presence.hpp"
#include "master/store/database.hpp"

namespace traygrid::store {

std::map<WorkerId, fleet::Presence> load_presences(Database& database);
void save_presence(Database& database, WorkerId worker, const fleet::Presence& presence);

// The oldest line comes first.
std::vector<LogLine> load_worker_log(Database& database, WorkerId worker);
// A line that is sent again is kept once.
void extend_worker_log(Database& database, WorkerId worker, std::span<const LogLine> lines);

}  // namespace traygrid::store
