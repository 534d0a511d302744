#include "master/store/watches.hpp"

#include <algorithm>

#include "common/crypto/sha256.hpp"

namespace traygrid::store {
namespace {

// These lists are kept for good, and outside the quota.
constexpr std::int64_t most_existing_files = 5'000'000;
constexpr std::int64_t bytes_for_each_existing_file = 67;  // A hash in quotes, and a comma.

// A deleted job has no name here, and its row in `jobs` may linger.
std::string watched_jobs_sql(std::string_view condition) {
  return fmt::format(
      "SELECT w.job, w.name, name_sha256, version, step, stamp, identity, contents, state,"
      "    EXISTS (SELECT 1 FROM fetches f WHERE f.job = w.job)"
      "  FROM watched_jobs w LEFT JOIN jobs ON id = w.job AND w.name IS NOT NULL WHERE {}",
      condition);
}

std::vector<WatchedJob> watched_jobs_in(Rows rows) {
  std::vector<WatchedJob> jobs;
  while (rows.next()) {
    auto& [job, name, name_sha256, version, step, fingerprint, state, fetched] = jobs.emplace_back();
    rows.into(job, name, name_sha256, version, step, fingerprint.stamp, fingerprint.identity,
              fingerprint.contents, state, fetched);
  }
  return jobs;
}

// The jobs that remain of those for the same version of the same file as `job`.
std::vector<WatchedJob> jobs_for_file_of(Database& database, JobId job) {
  static const std::string sql = watched_jobs_sql(
      "(w.owner, watch, name_sha256, version) ="
      "  (SELECT owner, watch, name_sha256, version FROM watched_jobs WHERE job = ?)"
      "  AND w.name IS NOT NULL ORDER BY step");
  return watched_jobs_in(database.query(sql.c_str(), job));
}

std::vector<StepSummary> tally_steps(Database& database, const WatchId& id) {
  std::vector<StepSummary> steps;
  for (Rows rows = database.query(
           "SELECT step, app, state, count(*) FROM watched_jobs w CROSS JOIN jobs ON id = job"
           "  WHERE w.owner = ? AND watch = ? AND w.name IS NOT NULL GROUP BY step, app, state ORDER BY step",
           id.owner, id.watch);
       rows.next();) {
    const int step = rows.take<int>();
    if (steps.empty() || steps.back().step != step) steps.push_back({.step = step});
    rows.into(steps.back().app);
    const auto state = rows.take<std::string>();
    steps.back().jobs[state] += rows.take<std::int64_t>();
  }
  return steps;
}

// All files have the same steps, so one file shows how they follow each other.
void link_steps(Database& database, const std::vector<WatchedJob>& sample, std::vector<StepSummary>& steps) {
  for (StepSummary& summary : steps) {
    const auto own = std::ranges::find(sample, summary.step, &WatchedJob::step);
    if (own == sample.end()) continue;
    for (const JobId source : database.all<JobId>("SELECT source FROM job_links WHERE job = ?", own->job)) {
      const auto earlier = std::ranges::find(sample, source, &WatchedJob::job);
      if (earlier != sample.end()) summary.follows.push_back(earlier->step);
    }
  }
}

}  // namespace

std::optional<JobId> find_watched_job(Database& database, const std::string& owner, const WatchedFile& file) {
  return database.one<JobId>(
      "SELECT job FROM watched_jobs WHERE owner = ? AND watch = ? AND name_sha256 = ? AND version = ?"
      "  AND step = ?",
      owner, file.watch, sha256(file.name), file.version, file.step);
}

void add_watched_job(Database& database, JobId job, const std::string& owner, const WatchedFile& file) {
  const auto& [stamp, identity, contents] = file.fingerprint;
  database.run("INSERT INTO watched_jobs VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", job, owner, file.watch,
               sha256(file.name), file.version, file.step, stamp, identity, contents, file.folder, file.name);
}

void forget_watched_name(Database& database, JobId job) {
  database.run("UPDATE watched_jobs SET folder = NULL, name = NULL WHERE job = ?", job);
}

void forget_watches_of(Database& database, const std::string& owner) {
  database.run("DELETE FROM watched_jobs WHERE owner = ?", owner);
  database.run("DELETE FROM existing_files WHERE owner = ?", owner);
}

Page<WatchedJob> list_watched_jobs(Database& database, const WatchId& id, JobId after, std::size_t limit) {
  static const std::string sql =
      watched_jobs_sql("w.owner = ? AND watch = ? AND w.job > ? ORDER BY w.job LIMIT ?");
  Page<WatchedJob> page{watched_jobs_in(database.query(sql.c_str(), id.owner, id.watch, after, limit))};
  if (page.items.size() == limit) page.next = std::to_string(page.items.back().job.value);
  return page;
}

ExistingFiles keep_existing_files(Database& database, const WatchId& id, const ExistingFiles& existing) {
  const auto others_bytes = database.one<std::int64_t>(
      "SELECT coalesce(sum(length(files)), 0) FROM existing_files WHERE owner = ? AND watch != ?", id.owner,
      id.watch);
  if (others_bytes.value() / bytes_for_each_existing_file > most_existing_files) {
    throw bad_input(
        "your other watches skip over {} files, which is the most: move the old files out of the "
        "folder, or narrow --match",
        most_existing_files);
  }
  database.run("INSERT INTO existing_files VALUES (?, ?, ?) ON CONFLICT DO NOTHING", id.owner, id.watch,
               existing);
  return database
      .one<ExistingFiles>("SELECT files FROM existing_files WHERE owner = ? AND watch = ?", id.owner,
                          id.watch)
      .value();
}

WatchSummary summarise_watch_of(Database& database, JobId job, const WatchQuery& query) {
  WatchSummary summary;
  WatchId id;
  for (Rows rows = database.query(
           "SELECT owner, watch, folder, name, step FROM watched_jobs WHERE job = ? AND name IS NOT NULL",
           job);
       rows.next();)
    rows.into(id.owner, id.watch, summary.folder, summary.name, summary.step);
  if (summary.folder.empty()) return summary;
  summary.steps = tally_steps(database, id);
  link_steps(database, jobs_for_file_of(database, job), summary.steps);

  std::vector<JobId> firsts = database.all<JobId>(
      "SELECT job FROM watched_jobs w WHERE owner = ?1 AND watch = ?2 AND job < ?3 AND step = 1 AND EXISTS ("
      "    SELECT 1 FROM watched_jobs s CROSS JOIN jobs ON id = s.job"
      "      WHERE s.owner = ?1 AND s.watch = ?2 AND s.name_sha256 = w.name_sha256 AND s.version = w.version"
      "        AND s.name IS NOT NULL AND (?4 IS NULL OR state = ?4))"
      "  ORDER BY job DESC LIMIT ?5",
      id.owner, id.watch, query.before, query.state, query.limit + 1);
  if (firsts.size() > query.limit) {
    firsts.pop_back();
    summary.next = std::to_string(firsts.back().value);
  }
  for (const JobId first : firsts)
    std::ranges::move(jobs_for_file_of(database, first), std::back_inserter(summary.items));
  return summary;
}

}  // namespace traygrid::store
