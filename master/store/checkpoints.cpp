#include "master/store/checkpoints.hpp"

#include <map>
#include <set>

#include "master/store/blob_rows.hpp"
#include "master/store/checksums.hpp"

namespace traygrid::store {
namespace {

constexpr int checkpoints_per_step = 50;

void keep_blob(Database& database, const scheduler::Attempt& attempt, const std::string& sha256) {
  database.run("INSERT INTO checkpoint_blobs VALUES (?, ?, ?) ON CONFLICT DO NOTHING", attempt.pack.job,
               attempt.pack.index, sha256);
  if (database.changed_rows() > 0) use_up_uploads(database, attempt.worker, {{sha256}});
}

void release_blobs(Database& database, JobId job, std::int64_t index, const std::set<std::string>& except) {
  for (const std::string& sha256 : database.all<std::string>(
           "SELECT sha256 FROM checkpoint_blobs WHERE job = ? AND idx = ?", job, index)) {
    if (except.contains(sha256)) continue;
    database.run("DELETE FROM checkpoint_blobs WHERE job = ? AND idx = ? AND sha256 = ?", job, index, sha256);
    database.run("INSERT INTO spent_blobs VALUES (?) ON CONFLICT DO NOTHING", sha256);
  }
}

}  // namespace

// Only a later attempt can have been leased the checkpoint that is replaced, and it may still be fetching
// that.
bool save_checkpoint(Database& database, const scheduler::Attempt& attempt, const Checkpoint& checkpoint) {
  const PackId& pack = attempt.pack;
  const CheckedJson files(checkpoint.files);
  database.run(
      "INSERT INTO checkpoints VALUES (?1, ?2, ?3,"
      "  ?4 + coalesce((SELECT work_ms FROM resumptions WHERE (job, idx, attempt) = (?1, ?2, ?3)), 0), ?5, "
      "?6)"
      "  ON CONFLICT (job, idx) DO UPDATE SET attempt = ?3, work_ms = excluded.work_ms, files = ?5, checksum "
      "= ?6"
      "  WHERE checkpoints.work_ms <= excluded.work_ms",
      pack.job, pack.index, attempt.id, checkpoint.runtime, files.text, files.checksum);
  if (database.changed_rows() == 0) return false;

  std::set<std::string> blobs;
  for (Part& blob : blobs_of(checkpoint.files)) blobs.insert(std::move(blob.sha256));
  for (const std::string& sha256 : blobs) keep_blob(database, attempt, sha256);
  const bool has_successor = database.has_rows(
      "SELECT 1 FROM attempts WHERE id > ? AND (job, round, idx) = (?, ?, ?)", attempt.id, pack);
  if (!has_successor) release_blobs(database, pack.job, pack.index, blobs);
  return true;
}

void add_checkpoints(Database& database, std::vector<Lease>& leases) {
  std::map<JobId, bool> has_any;
  for (Lease& lease : leases) {
    const auto [job, is_new] = has_any.try_emplace(lease.job);
    if (is_new)
      job->second = database.recall("SELECT 1 FROM checkpoints WHERE job = ? LIMIT 1", lease.job).next();
    if (!job->second) continue;
    database.run(
        "INSERT INTO resumptions SELECT job, idx, ?, work_ms FROM checkpoints WHERE job = ? AND idx = ?"
        "  ON CONFLICT (job, idx, attempt) DO UPDATE SET work_ms = excluded.work_ms",
        lease.attempt, lease.job, lease.index);
    Rows rows = database.query("SELECT files, checksum FROM checkpoints WHERE job = ? AND idx = ?", lease.job,
                               lease.index);
    if (rows.next())
      lease.checkpoint =
          take_checked<std::vector<File>>(rows, {DamagedRecord::Kind::checkpoint, lease.job, 1, lease.index});
  }
}

void drop_checkpoint(Database& database, JobId job, std::int64_t index) {
  release_blobs(database, job, index, {});
  database.run("DELETE FROM checkpoints WHERE job = ? AND idx = ?", job, index);
}

// A failed job keeps its checkpoints, for it can be retried.
Step drop_spent_checkpoints(Database& database) {
  const auto spent = database.all<std::pair<JobId, std::int64_t>>(
      "SELECT c.job, c.idx FROM checkpoints c LEFT JOIN jobs j ON j.id = c.job"
      "  LEFT JOIN packs p ON (p.job, p.round, p.idx) = (c.job, 1, c.idx)"
      "  WHERE p.state IS NULL OR p.state = 'done' OR j.state = 'cancelled' LIMIT ?",
      checkpoints_per_step);
  for (const auto& [job, index] : spent) drop_checkpoint(database, job, index);
  return {.more = !spent.empty()};
}

}  // namespace traygrid::store
