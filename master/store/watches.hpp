// Which files of watched folders have had their jobs. A job and its row are written in one transaction, and
// the row is unique, so no crash and no second watcher can make a job twice. The row stays when the job is
// deleted, with hashes in place of names.
#pragma once

#include "common/protocol/watching.hpp"
#include "master/store/database.hpp"

namespace traygrid::store {

// Each user has watches of their own.
struct WatchId {
  std::string owner;
  std::string watch;
};

std::optional<JobId> find_watched_job(Database& database, const std::string& owner, const WatchedFile& file);
void add_watched_job(Database& database, JobId job, const std::string& owner, const WatchedFile& file);
void forget_watched_name(Database& database, JobId job);
void forget_watches_of(Database& database, const std::string& owner);

// By rising id.
Page<WatchedJob> list_watched_jobs(Database& database, const WatchId& id, JobId after, std::size_t limit);

// Keeps the first list that it is given for a watch, and returns that.
ExistingFiles keep_existing_files(Database& database, const WatchId& id, const ExistingFiles& existing);

struct WatchQuery {
  std::optional<JobState> state;  // Only the files that have a job in this state.
  JobId before{INT64_MAX};        // Only those whose first job is older.
  std::size_t limit = 1;
};
WatchSummary summarise_watch_of(Database& database, JobId job, const WatchQuery& query);

}  // namespace traygrid::store
