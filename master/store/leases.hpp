// What a worker is sent along with an attempt. The scheduler holds none of it in memory.
#pragma once

#include "master/scheduler/effects.hpp"
#include "master/store/database.hpp"

namespace traygrid::store {

JobBrief load_brief(Database& database, JobId job);
// The job's latest plan, without its packs.
std::optional<PlanOutput> load_plan(Database& database, JobId job);

// A plan step's lease has all but the summary of the pool.
std::vector<Lease> load_leases(Database& database, const std::vector<scheduler::Attempt>& attempts);

// Gives a plan step the pool that its first replica was told of, so that all can come to the same plan.
void use_first_pool(Database& database, Lease& step);

Result load_vote(Database& database, const PackId& pack, AttemptId attempt);
// In the order of the pack's votes, by whose places a comparison answers.
std::vector<Result> load_votes(Database& database, const PackId& pack);

// The oldest of a pack's attempts that compute, or else of those that are frozen.
std::optional<std::pair<AttemptId, WorkerId>> first_under_way(Database& database, const PackId& pack);

}  // namespace traygrid::store
