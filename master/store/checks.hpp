// The rows of checks. A check has its own copy of its pack's instructions and results, and keeps their blobs,
// for the job lets go of those with its next plan. The owner's quota is not charged for them.
//
// A check is only a sample. One that is damaged or finds no room is left out, and nothing is repaired for it.
#pragma once

#include <span>

#include "master/scheduler/snapshot.hpp"
#include "master/store/database.hpp"

namespace traygrid::store {

// `results` are those of the call that has led to the records. WrongMachine is left to wrong_results.hpp.
void write_check_records(Database& database, const std::vector<scheduler::CheckRecord>& records,
                         std::span<const Result> results, AttemptId& last_attempt);

// Gives nothing if some of it is missing or damaged.
std::optional<Lease> load_check_lease(Database& database, const scheduler::CheckLease& lease);

// Adds the checks to a new scheduler's snapshot, and ends the leases that they had.
void resume_checks(Database& database, scheduler::Snapshot& snapshot);

// The job is deleted, or its results can no longer be computed again.
void drop_checks_of(Database& database, JobId job);

}  // namespace traygrid::store
