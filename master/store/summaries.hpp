// Answers about many jobs or packs at once. None costs more for a larger job, or for more finished jobs.
//
// Where an owner may be given, the answer is about everyone's jobs without one.
#pragma once

#include <span>

#include "master/reports.hpp"
#include "master/store/database.hpp"

namespace traygrid::store {

Tally tally_jobs(Database& database, const std::optional<std::string>& owner);
Backlog backlog_of(Database& database, const std::optional<std::string>& owner);
// The bytes that count toward each user's quota.
std::map<std::string, std::int64_t> usage_by_owner(Database& database,
                                                   const std::optional<std::string>& owner);

// Oldest first.
std::vector<JobId> unfinished_jobs(Database& database, const std::optional<std::string>& owner, JobId after,
                                   std::size_t limit);

Page<RoundFigures> list_history(Database& database, JobId job, std::int64_t after, std::size_t limit);

// Packs go out in order, so the last of those that have ended are the latest.
std::map<WorkerId, Lane> latest_ended_packs(Database& database, JobId job, std::size_t limit);

void add_contribution(Database& database, WorkerId worker, std::int64_t packs,
                      std::chrono::milliseconds time);
// The workers are in the order of their ids.
void fill_in_contributions(Database& database, std::span<WorkerStatus> workers);

}  // namespace traygrid::store
