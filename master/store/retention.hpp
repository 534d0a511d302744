// How jobs and blobs leave the database. A deleted job is hidden at once; its rows go in steps, each small
// enough not to hold up the writer.
#pragma once

#include "common/protocol/status.hpp"
#include "master/store/database.hpp"

namespace traygrid::store {

// Fetches and promises grow older only through this.
void add_uptime(Database& database, std::chrono::milliseconds time);

// Starts the job's time of retention anew, if it has ended with just these packs.
void note_fetch(Database& database, JobId job, const PackCounts& packs);

// The job must have ended. Returns what it was, unless it was deleted already.
std::optional<JobStatus> delete_job(Database& database, JobId job, const std::string& actor);
bool is_deleted(Database& database, JobId job);
// Whether it has been deleted, however long ago, or never was.
bool has_gone(Database& database, JobId job);
// Those of `jobs` that have gone.
std::vector<JobId> find_deleted(Database& database, std::vector<JobId> jobs);

// An app's job lets go of all that its steps have made, except for `needed`. Its owner's quota is freed at
// once, and the disk by `free_spent_blobs`.
void release_working_files(Database& database, JobId job, const std::vector<File>& needed);

struct Step {
  bool more = false;                     // Another step may find more to do.
  std::vector<std::string> freed_blobs;  // Their files may go once the step is committed.
  std::vector<JobStatus> deleted_jobs;
  bool has_purged_job = false;  // The last rows of a deleted job have gone.
};

// Deletes jobs that were last fetched longer ago than `keep`.
Step expire_jobs(Database& database, std::chrono::milliseconds keep);
Step purge_deleted_jobs(Database& database);
Step expire_promises(Database& database, std::chrono::milliseconds grace);
Step expire_worker_uploads(Database& database, std::chrono::milliseconds grace);
Step free_spent_blobs(Database& database);

}  // namespace traygrid::store
