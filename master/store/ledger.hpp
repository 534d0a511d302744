// The scheduler's state on disk: new jobs, the records of each event, and the way back to a snapshot.
#pragma once

#include <span>

#include "master/scheduler/snapshot.hpp"
#include "master/store/database.hpp"

namespace traygrid::store {

struct NewJob {
  Submission submission;
  int app_version = 1;
  std::string owner;
  std::optional<std::string> idempotency_key;
};

std::optional<JobId> find_repeated_job(Database& database, const NewJob& job);
scheduler::Terms add_job(Database& database, const NewJob& job);

// `results` are those of the call that led to the records.
void write_records(Database& database, const std::vector<scheduler::Record>& records,
                   std::span<const Result> results);

scheduler::Snapshot load_snapshot(Database& database);

}  // namespace traygrid::store
