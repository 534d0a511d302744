#include "master/store/summaries.hpp"

#include <algorithm>

#include "master/store/accounts.hpp"

namespace traygrid::store {
namespace {

// The last rows of a job that runs are those of packs in workers' queues.
constexpr int max_packs_examined = 50'000;

}  // namespace

Tally tally_jobs(Database& database, const std::optional<std::string>& owner) {
  Tally tally = empty_tally<JobState>();
  for (const auto& [state, jobs] : database.all<std::pair<std::string, std::int64_t>>(
           "SELECT state, jobs FROM job_tallies WHERE ?1 IS NULL OR owner = ?1", owner))
    tally[state] += jobs;
  return tally;
}

Backlog backlog_of(Database& database, const std::optional<std::string>& owner) {
  Rows rows = database.query(
      "SELECT CAST(coalesce(sum(waiting), 0) AS BIGINT), CAST(coalesce(sum(running), 0) AS BIGINT)"
      "  FROM jobs INDEXED BY jobs_by_state"
      "  WHERE state IN ('waiting', 'running', 'paused') AND (?1 IS NULL OR owner = ?1)",
      owner);
  return rows.first(&Backlog::waiting, &Backlog::running).value_or(Backlog());
}

std::map<std::string, std::int64_t> usage_by_owner(Database& database,
                                                   const std::optional<std::string>& owner) {
  const auto usage = database.all<std::pair<std::string, std::int64_t>>(
      "SELECT owner, bytes FROM usage WHERE ?1 IS NULL OR owner = ?1", owner);
  return {usage.begin(), usage.end()};
}

std::vector<JobId> unfinished_jobs(Database& database, const std::optional<std::string>& owner, JobId after,
                                   std::size_t limit) {
  return database.all<JobId>(
      "SELECT id FROM jobs INDEXED BY jobs_by_state WHERE state IN ('waiting', 'running', 'paused')"
      "  AND (?1 IS NULL OR owner = ?1) AND id > ?2 ORDER BY id LIMIT ?3",
      owner, after, limit);
}

Page<RoundFigures> list_history(Database& database, JobId job, std::int64_t after, std::size_t limit) {
  Rows rows =
      database.query("SELECT round, figures FROM history WHERE job = ? AND round > ? ORDER BY round LIMIT ?",
                     job, after, limit + 1);
  Page<RoundFigures> page{rows.all(&RoundFigures::round, &RoundFigures::figures)};
  if (page.items.size() <= limit) return page;
  page.items.pop_back();
  page.next = std::to_string(page.items.back().round);
  return page;
}

std::map<WorkerId, Lane> latest_ended_packs(Database& database, JobId job, std::size_t limit) {
  std::map<WorkerId, Lane> lanes;
  Rows rows = database.query(
      "SELECT worker, round, idx, state = 'done', ended_at_ms - runtime_ms, ended_at_ms"
      "  FROM (SELECT worker, round, idx, state, ended_at_ms, runtime_ms FROM packs WHERE job = ?"
      "        ORDER BY round DESC, idx DESC LIMIT ?) AS latest"
      "  WHERE idx >= 0 AND (state = 'done' OR state = 'failed') AND ended_at_ms IS NOT NULL LIMIT ?",
      job, max_packs_examined, limit);
  while (rows.next()) {
    Span& span = lanes[rows.take<WorkerId>()].spans.emplace_back();
    rows.into(span.round, span.index);
    span.state = rows.take<bool>() ? PackState::done : PackState::failed;
    rows.into(span.from_ms, span.to_ms);
  }
  for (auto& [worker, lane] : lanes) lane.worker = name_of_worker(database, worker);
  return lanes;
}

// Workers state their own times, so the sum stops well short of overflowing.
void add_contribution(Database& database, WorkerId worker, std::int64_t packs,
                      std::chrono::milliseconds time) {
  database.run_in_bulk(
      {"contributions", {worker.value}, Target::Effect::adds},
      "INSERT INTO contributions AS c VALUES (?, ?, ?) ON CONFLICT (worker) DO UPDATE"
      "  SET packs = c.packs + excluded.packs,"
      "    computed_ms = c.computed_ms + CASE WHEN c.computed_ms < 4e18 THEN excluded.computed_ms ELSE 0 END",
      worker, packs, time);
}

void fill_in_contributions(Database& database, std::span<WorkerStatus> workers) {
  if (workers.empty()) return;
  Rows rows =
      database.query("SELECT worker, packs, computed_ms FROM contributions WHERE worker BETWEEN ? AND ?",
                     workers.front().id, workers.back().id);
  while (rows.next()) {
    const auto id = rows.take<WorkerId>();
    const auto worker = std::ranges::lower_bound(workers, id, {}, &WorkerStatus::id);
    if (worker->id == id) rows.into(worker->packs_done, worker->computed);
  }
}

}  // namespace traygrid::store
