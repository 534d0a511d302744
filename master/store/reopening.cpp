#include "master/store/reopening.hpp"

#include "common/protocol/program.hpp"
#include "master/store/blob_rows.hpp"
#include "master/store/failures.hpp"
#include "master/store/plans.hpp"

namespace traygrid::store {
namespace {

constexpr std::array deletions_of_rounds{
    "DELETE FROM attempts WHERE job = ?",  "DELETE FROM votes WHERE job = ?",
    "DELETE FROM packs WHERE job = ?",     "DELETE FROM rounds WHERE job = ?",
    "DELETE FROM pack_data WHERE job = ?", "DELETE FROM pack_blobs WHERE job = ?",
    "DELETE FROM history WHERE job = ?",   "DELETE FROM plan_pools WHERE job = ?",
};

bool is_in_state(Database& database, const PackId& pack, PackState state) {
  return database.one<PackState>("SELECT state FROM packs WHERE job = ? AND round = ? AND idx = ?", pack) ==
         state;
}

void resume_if_ended(Database& database, JobId job) {
  database.run("UPDATE jobs SET state = 'waiting', ended_at = NULL WHERE id = ? AND ended_at IS NOT NULL",
               job);
}

}  // namespace

bool JobProgress::needs_result_of(Database& database, const PackId& pack) const {
  if (!is_in_state(database, pack, PackState::done)) return false;
  if (!is_planned) return true;
  const bool goes_on = state != JobState::done && state != JobState::cancelled;
  return goes_on && !pack.is_plan() && pack.round == (is_planning ? round - 1 : round);
}

JobProgress progress_of(Database& database, JobId job) {
  Rows rows = database.query(
      "SELECT state, app, round,"
      "  NOT EXISTS (SELECT 1 FROM rounds WHERE job = jobs.id AND rounds.round = jobs.round), cancelled > 0"
      "  FROM jobs WHERE id = ?",
      job);
  JobProgress progress{job};
  if (std::string app; rows.next()) {
    rows.into(progress.state, app, progress.round, progress.is_planning, progress.was_cut_short);
    progress.is_planned = has_outputs(app);
  }
  return progress;
}

void drop_products(Database& database, const PackId& pack) {
  // Damage may have made the record longer than what its owner was charged for.
  database.run(
      "UPDATE usage SET bytes = CASE WHEN bytes > ?1 THEN bytes - ?1 ELSE 0 END"
      "  WHERE owner = (SELECT owner FROM jobs WHERE id = ?2)",
      charged_for_pack(database, pack), pack.job);
  database.run("UPDATE packs SET products = NULL WHERE job = ? AND round = ? AND idx = ?", pack);
}

bool reopen_pack(Database& database, const JobProgress& job, const PackId& pack) {
  const bool runs = job.can_run_again();
  drop_products(database, pack);
  database.run(
      "UPDATE packs SET state = ?, error = 'its stored result was damaged', exit_code = NULL, failures = 0,"
      "  failed_on = '[]', votes = '[]' WHERE job = ? AND round = ? AND idx = ?",
      runs ? PackState::waiting : PackState::cancelled, pack);
  if (job.is_planning) {
    const PackId step{job.id, job.round, plan_index};
    forget_votes(database, step);
    database.run("DELETE FROM packs WHERE job = ? AND round = ? AND idx = ?", step);
  }
  database.run(
      "UPDATE jobs SET round = ?, done = done - 1, waiting = waiting + ?, cancelled = cancelled + ? WHERE id "
      "= ?",
      pack.round, runs, !runs, job.id);
  if (runs) resume_if_ended(database, job.id);
  return runs;
}

void forget_votes(Database& database, const PackId& pack) {
  database.run("DELETE FROM votes WHERE job = ? AND round = ? AND idx = ?", pack);
  database.run("DELETE FROM attempts WHERE job = ? AND round = ? AND idx = ?", pack);
  if (!pack.is_plan() && is_in_state(database, pack, PackState::running))
    database.run("UPDATE jobs SET running = running - 1, waiting = waiting + 1 WHERE id = ?", pack.job);
  database.run(
      "UPDATE packs SET votes = '[]', state = CASE state WHEN 'running' THEN 'waiting' ELSE state END"
      "  WHERE job = ? AND round = ? AND idx = ? AND state != 'done'",
      pack);
}

void restart_job(Database& database, const JobProgress& job, std::vector<File> outputs) {
  for (const char* deletion : deletions_of_rounds) database.run(deletion, job.id);
  forget_failures(database, job.id);
  start_with_outputs(database, job.id, std::move(outputs));
  database.run("UPDATE jobs SET awaited_child = NULL WHERE id = ?", job.id);
  database.run(
      "UPDATE jobs SET round = 1, waiting = 0, running = 0, done = 0, failed = 0, cancelled = 0 WHERE id = ?",
      job.id);
  if (job.state == JobState::done) resume_if_ended(database, job.id);
}

}  // namespace traygrid::store
