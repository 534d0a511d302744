// The scheduler's state on disk: new jobs, and the way back to a snapshot.
#pragma once

#include "common/protocol/calls.hpp"
#include "master/scheduler/snapshot.hpp"
#include "master/store/database.hpp"

namespace traygrid::store {

struct NewJob {
  Submission submission;
  int app_version = 1;
  std::string owner;
  std::optional<std::string> idempotency_key;
  std::uint64_t inline_bytes = 0;  // What it adds to its owner's usage, beside its blobs.
  std::optional<JobId> parent;
};

std::optional<JobId> find_repeated_job(Database& database, const NewJob& job);
// Throws bad_input, having changed nothing, for a result of another job that it cannot have. A job that
// inherits is left ready for `load_job`.
scheduler::Terms add_job(Database& database, const NewJob& job);

// Gives a job's only round further packs. The scheduler counts them.
void add_packs(Database& database, JobId job, const MorePacks& packs);
scheduler::Snapshot::Job load_job(Database& database, JobId id);

std::optional<JobState> state_of(Database& database, JobId job);
// Whether it has failed or was cancelled, even if it has since been deleted.
bool did_not_succeed(Database& database, JobId job);
// For a job that is neither done nor cancelled.
scheduler::Snapshot::Job reopen_failed_packs(Database& database, JobId job);

scheduler::Snapshot load_snapshot(Database& database);

}  // namespace traygrid::store
