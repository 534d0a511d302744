#include "master/store/retention.hpp"

#include <algorithm>
#include <array>
#include <set>

#include "common/protocol/program.hpp"
#include "master/store/audit.hpp"
#include "master/store/checks.hpp"
#include "master/store/checksums.hpp"
#include "master/store/children.hpp"
#include "master/store/job_views.hpp"
#include "master/store/leases.hpp"
#include "master/store/watches.hpp"

namespace traygrid::store {
namespace {

constexpr int rows_per_step = 2000;
constexpr int blobs_per_step = 250;
constexpr int jobs_per_step = 100;

// Each deletes up to ?2 rows of job ?1 from a table that can hold millions.
constexpr std::array bulk_deletions{
    "DELETE FROM packs WHERE (job, round, idx) IN"
    "  (SELECT job, round, idx FROM packs WHERE job = ?1 LIMIT ?2)",
    "DELETE FROM table_pages WHERE (job, start) IN"
    "  (SELECT job, start FROM table_pages WHERE job = ?1 LIMIT ?2)",
    "DELETE FROM pack_data WHERE (job, round, idx) IN"
    "  (SELECT job, round, idx FROM pack_data WHERE job = ?1 LIMIT ?2)",
    "DELETE FROM pack_blobs WHERE (job, round, idx, sha256) IN"
    "  (SELECT job, round, idx, sha256 FROM pack_blobs WHERE job = ?1 LIMIT ?2)",
    "DELETE FROM failed_packs WHERE (job, round, idx) IN"
    "  (SELECT job, round, idx FROM failed_packs WHERE job = ?1 LIMIT ?2)",
    "DELETE FROM failed_attempts WHERE (job, round, idx, attempt) IN"
    "  (SELECT job, round, idx, attempt FROM failed_attempts WHERE job = ?1 LIMIT ?2)",
    "DELETE FROM feed_pieces WHERE (job, piece) IN"
    "  (SELECT job, piece FROM feed_pieces WHERE job = ?1 LIMIT ?2)",
    "DELETE FROM causes WHERE id IN (SELECT id FROM causes WHERE job = ?1 LIMIT ?2)",
};

void free_if_unkept(Database& database, const std::string& sha256, Step& step) {
  database.run(
      "DELETE FROM blobs WHERE sha256 = ?1 AND NOT EXISTS (SELECT 1 FROM blob_owners WHERE sha256 = ?1)"
      "  AND NOT EXISTS (SELECT 1 FROM job_blobs WHERE sha256 = ?1)"
      "  AND NOT EXISTS (SELECT 1 FROM checkpoint_blobs WHERE sha256 = ?1)"
      "  AND NOT EXISTS (SELECT 1 FROM check_blobs WHERE sha256 = ?1)"
      "  AND NOT EXISTS (SELECT 1 FROM plugins WHERE sha256 = ?1)"
      "  AND NOT EXISTS (SELECT 1 FROM release_blobs WHERE sha256 = ?1)"
      "  AND NOT EXISTS (SELECT 1 FROM worker_uploads WHERE sha256 = ?1)",
      sha256);
  if (database.changed_rows() > 0) step.freed_blobs.push_back(sha256);
}

void disown_if_unkept(Database& database, const std::string& sha256, const std::string& owner) {
  database.run(
      "DELETE FROM blob_owners WHERE sha256 = ?1 AND owner = ?2"
      "  AND NOT EXISTS (SELECT 1 FROM promises WHERE sha256 = ?1 AND owner = ?2)"
      "  AND NOT EXISTS (SELECT 1 FROM job_blobs CROSS JOIN jobs ON id = job"
      "                  WHERE sha256 = ?1 AND owner = ?2)",
      sha256, owner);
}

Step free_those_unkept(Database& database, const std::vector<std::string>& blobs) {
  Step step{.more = !blobs.empty()};
  for (const std::string& sha256 : blobs) free_if_unkept(database, sha256, step);
  return step;
}

// A blob, and the owner who had a hold on it.
using Hold = std::pair<std::string, std::string>;

// A DELETE has just removed the rows of these holds.
Step release(Database& database, const std::vector<Hold>& holds) {
  Step step{.more = !holds.empty()};
  for (const auto& [sha256, owner] : holds) {
    disown_if_unkept(database, sha256, owner);
    free_if_unkept(database, sha256, step);
  }
  return step;
}

Step release_blobs_of(Database& database, JobId job) {
  const auto holds = database.all<Hold>(
      "DELETE FROM job_blobs WHERE job = ?1 AND sha256 <= (SELECT sha256 FROM"
      "    (SELECT sha256 FROM job_blobs WHERE job = ?1 ORDER BY sha256 LIMIT ?2) AS some_blobs"
      "    ORDER BY sha256 DESC LIMIT 1)"
      "  RETURNING sha256, (SELECT owner FROM jobs WHERE id = ?1)",
      job, blobs_per_step);
  return release(database, holds);
}

// By default a job is named after its command line, perhaps quoted and cut short, or after its app and
// inputs. The audit trail keeps a name only if it tells nothing of those.
std::string name_to_remember(Database& database, JobId job) {
  constexpr std::size_t telling_bytes = 8;
  if (is_still_damaged(database, {DamagedRecord::Kind::brief, job})) return "";
  const JobBrief brief = load_brief(database, job);
  const Program program = program_of(brief);
  const auto* const command = std::get_if<Command>(&program);
  if (command == nullptr) return brief.name.starts_with(brief.app) ? brief.app : brief.name;
  const auto is_in_name = [&](const std::string& word) {
    return !word.empty() && brief.name.find(word.substr(0, telling_bytes)) != std::string::npos;
  };
  const auto words = command->argv;
  const bool quotes_or_has_path = brief.name.find_first_of("'\"/\\") != std::string::npos;
  return quotes_or_has_path || std::ranges::any_of(words, is_in_name) ? "" : brief.name;
}

void hide(Database& database, JobId job) {
  database.run("INSERT INTO deletions VALUES (?)", job);
  database.run(
      "INSERT INTO abandoned_jobs SELECT id FROM jobs WHERE id = ? AND state != 'done' ON CONFLICT DO "
      "NOTHING",
      job);
  database.run("DELETE FROM fetches WHERE job = ?", job);
  database.run("DELETE FROM notices WHERE job = ?", job);
  drop_checks_of(database, job);
  forget_watched_name(database, job);
  database.run("UPDATE jobs SET idempotency_key = NULL WHERE id = ?", job);
}

}  // namespace

void add_uptime(Database& database, std::chrono::milliseconds time) {
  database.run("UPDATE uptime SET ms = ms + ?", time);
}

void note_fetch(Database& database, JobId job, const PackCounts& packs) {
  const auto status = find_job(database, job);
  if (status && has_ended(status->state) && status->packs == packs && !is_deleted(database, job))
    database.run(
        "INSERT INTO fetches VALUES (?, (SELECT ms FROM uptime))"
        "  ON CONFLICT (job) DO UPDATE SET fetched_at = excluded.fetched_at",
        job);
}

std::optional<JobStatus> delete_job(Database& database, JobId job, const std::string& actor) {
  auto status = find_job(database, job);
  if (!status || is_deleted(database, job)) return std::nullopt;
  hide(database, job);
  const std::string subject = fmt::format("job {}", job);
  const std::string name = name_to_remember(database, job);
  database.run("UPDATE audit SET detail = ? WHERE subject = ? AND action = 'submit'", name, subject);
  audit(database, {actor, "delete", subject, name});
  if (status->parent) disown_child(database, job);
  for (const JobId child : status->children) {
    if (has_ended(find_job(database, child).value().state)) delete_job(database, child, actor);
  }
  return status;
}

bool is_deleted(Database& database, JobId job) {
  return database.has_rows("SELECT 1 FROM deletions WHERE job = ?", job);
}

std::vector<JobId> find_deleted(Database& database, std::vector<JobId> jobs) {
  std::erase_if(jobs, [&](JobId job) { return !has_gone(database, job); });
  return jobs;
}

bool has_gone(Database& database, JobId job) {
  return !database.has_rows("SELECT 1 FROM jobs WHERE id = ?", job) || is_deleted(database, job);
}

void release_working_files(Database& database, JobId job, const std::vector<File>& needed) {
  std::set<std::string> kept;
  for (Part& blob : blobs_of(needed)) kept.insert(std::move(blob.sha256));
  const std::string owner = database.one<std::string>("SELECT owner FROM jobs WHERE id = ?", job).value();
  for (const std::string& sha256 : database.all<std::string>(
           "SELECT sha256 FROM job_blobs INDEXED BY made_blobs_of_job WHERE job = ? AND for_all_packs = 0",
           job)) {
    if (kept.contains(sha256)) continue;
    database.run("DELETE FROM job_blobs WHERE job = ? AND sha256 = ?", job, sha256);
    disown_if_unkept(database, sha256, owner);
    database.run("INSERT INTO spent_blobs VALUES (?) ON CONFLICT DO NOTHING", sha256);
  }
}

Step expire_jobs(Database& database, std::chrono::milliseconds keep) {
  const auto jobs = database.all<JobId>(
      "SELECT job FROM fetches WHERE fetched_at < (SELECT ms FROM uptime) - ? AND NOT EXISTS ("
      "  SELECT 1 FROM job_inputs i JOIN jobs ON id = i.job WHERE source = fetches.job AND ended_at IS NULL)"
      "  LIMIT ?",
      keep, jobs_per_step);
  Step step{.more = !jobs.empty()};
  for (const JobId job : jobs) {
    if (auto deleted = delete_job(database, job, master_actor))
      step.deleted_jobs.push_back(std::move(*deleted));
  }
  return step;
}

Step purge_deleted_jobs(Database& database) {
  const auto job = database.one<JobId>(
      "SELECT job FROM deletions WHERE NOT EXISTS (SELECT 1 FROM job_inputs i JOIN jobs ON id = i.job"
      "  WHERE source = deletions.job AND ended_at IS NULL) ORDER BY job LIMIT 1");
  if (!job) return {};
  if (Step step = release_blobs_of(database, *job); step.more) return step;
  const bool rows_were_left = std::ranges::any_of(bulk_deletions, [&](const char* deletion) {
    database.run(deletion, *job, rows_per_step);
    return database.changed_rows() > 0;
  });
  if (!rows_were_left) database.run("DELETE FROM jobs WHERE id = ?", *job);
  return {.more = true, .has_purged_job = !rows_were_left};
}

Step expire_promises(Database& database, std::chrono::milliseconds grace) {
  const auto holds = database.all<Hold>(
      "DELETE FROM promises WHERE id IN"
      " (SELECT id FROM promises WHERE made_at < (SELECT ms FROM uptime) - ? LIMIT ?)"
      "  RETURNING sha256, owner",
      grace, blobs_per_step);
  return release(database, holds);
}

// An attempt that still computes can have uploaded a checkpoint at most, which follows soon. So only one that
// is handing in its result keeps an upload for as long as it takes. Should that be wrong, the worker is asked
// for the blob again.
Step expire_worker_uploads(Database& database, std::chrono::milliseconds grace) {
  const auto blobs = database.all<std::string>(
      "DELETE FROM worker_uploads WHERE (sha256, worker) IN ("
      "  SELECT sha256, worker FROM worker_uploads u WHERE NOT EXISTS ("
      "    SELECT 1 FROM attempts a WHERE a.worker = u.worker AND a.id + 0 <= u.last_attempt"
      "      AND (a.phase = 'uploading' OR a.phase = 'lapsed' OR u.made_at >= (SELECT ms FROM uptime) - ?))"
      "  LIMIT ?) RETURNING sha256",
      grace, blobs_per_step);
  return free_those_unkept(database, blobs);
}

Step free_spent_blobs(Database& database) {
  const auto blobs = database.all<std::string>(
      "DELETE FROM spent_blobs WHERE sha256 IN (SELECT sha256 FROM spent_blobs LIMIT ?) RETURNING sha256",
      blobs_per_step);
  return free_those_unkept(database, blobs);
}

}  // namespace traygrid::store
