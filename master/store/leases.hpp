// What a worker is sent along with an attempt. The scheduler holds none of it in memory.
#pragma once

#include "master/scheduler/effects.hpp"
#include "master/store/database.hpp"

namespace traygrid::store {

void add_pack_data(Database& database, const PackId& pack, const PackData& data);

AttemptId last_attempt(Database& database);
JobBrief load_brief(Database& database, JobId job);
PackData load_pack_data(Database& database, const PackId& pack);
// The job's latest plan, without its packs.
std::optional<PlanOutput> load_plan(Database& database, JobId job);

// A plan step's lease has all but the summary of the pool.
Lease load_lease(Database& database, const scheduler::Attempt& attempt);

}  // namespace traygrid::store
