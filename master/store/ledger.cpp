#include "master/store/ledger.hpp"

#include <algorithm>

#include "common/base/field.hpp"
#include "common/protocol/output_of.hpp"
#include "master/store/allotments.hpp"
#include "master/store/blob_rows.hpp"
#include "master/store/checksums.hpp"
#include "master/store/failures.hpp"
#include "master/store/feeds.hpp"
#include "master/store/inheritance.hpp"
#include "master/store/job_graph.hpp"
#include "master/store/job_inputs.hpp"
#include "master/store/leases.hpp"
#include "master/store/notices.hpp"
#include "master/store/pack_data.hpp"
#include "master/store/submissions.hpp"
#include "master/store/watches.hpp"

namespace traygrid::store {
namespace {

using scheduler::Attempt;
using scheduler::JobRecord;
using scheduler::PackRecord;
using scheduler::Snapshot;

scheduler::Terms terms_of(const JobBrief& brief, const std::string& owner) {
  const std::vector<Part> blobs = blobs_of(brief.inputs);
  return {.id = brief.id,
          .owner = owner,
          .app = brief.app,
          .app_version = brief.app_version,
          .needs = brief.needs,
          .priority = brief.priority,
          .retries = brief.retries,
          .max_failures = brief.max_failures,
          .replicas = brief.replicas,
          .duplicates = brief.duplicates,
          .after = brief.after,
          .data_key = blobs.empty() ? "" : std::ranges::max(blobs, {}, &Part::size).sha256,
          .execution = execution_of(brief),
          .timeout = brief.timeout,
          .checkpoint_interval =
              brief.checkpoint.empty() ? std::nullopt : std::optional(brief.checkpoint_interval),
          .max_running = brief.max_running};
}

void add_command_data(Database& database, JobId id, const Submission& job) {
  if (job.table) add_table(database, id, job.table->rows);
  for (const auto& [index, files] : job.pack_inputs)
    add_pack_data(database, {id, 1, std::stoll(index)}, {.files = files});
}

void load_round(Database& database, Snapshot::Job& job) {
  const JobId id = job.record.id;
  const int round = job.record.round;
  if (Rows rows = database.query("SELECT indices, pack_memory_bytes FROM rounds WHERE job = ? AND round = ?",
                                 id, round);
      rows.next()) {
    job.round = {id, round, rows.take<IndexSet>(), rows.take<std::uint64_t>()};
  }
  job.last_index =
      database.one<std::int64_t>("SELECT max(idx) FROM packs WHERE job = ? AND round = ?", id, round);
  if (has_ended(job.record.state)) return;  // It has no open packs, and looking for them reads all.
  Rows rows = database.query(
      "SELECT job, round, idx, state, attempts, failures, worker, failed_on, votes FROM packs"
      "  WHERE job = ? AND round = ? AND state IN ('waiting', 'running') ORDER BY idx",
      id, round);
  job.open_packs = rows.all(&PackRecord::id, &PackRecord::state, &PackRecord::attempts, &PackRecord::failures,
                            &PackRecord::worker, &PackRecord::failed_on, &PackRecord::votes);
}

// A job whose brief is damaged is loaded all the same, for the coordinator to fail it.
JobBrief brief_or_stand_in(Database& database, JobId id) {
  try {
    return load_brief(database, id);
  } catch (const RecordDamage&) {
    return {{.app = database.one<std::string>("SELECT app FROM jobs WHERE id = ?", id).value()}, id};
  }
}

}  // namespace

Snapshot::Job load_job(Database& database, JobId id) {
  Snapshot::Job job{.record = {.id = id}};
  JobRecord& record = job.record;
  Rows rows = database.query(
      "SELECT state, round, priority, waiting + running + done + failed + cancelled, waiting, running, done, "
      "failed,"
      "  cancelled, owner, parent, awaited_child FROM jobs WHERE id = ?",
      id);
  rows.next();
  rows.into(record.state, record.round, record.priority, record.packs.total, record.packs.waiting,
            record.packs.running, record.packs.done, record.packs.failed, record.packs.cancelled);
  job.terms = terms_of(brief_or_stand_in(database, id), rows.take<std::string>());
  rows.into(job.terms.parent, job.terms.awaited_child);
  add_sources(database, job.terms);
  load_round(database, job);
  return job;
}

std::optional<JobId> find_repeated_job(Database& database, const NewJob& job) {
  if (job.submission.watched) {
    if (const auto earlier = find_watched_job(database, job.owner, *job.submission.watched)) return earlier;
  }
  return database.one<JobId>("SELECT id FROM jobs WHERE owner = ? AND idempotency_key = ?", job.owner,
                             job.idempotency_key);
}

scheduler::Terms add_job(Database& database, const NewJob& job) {
  const Submission& spec = job.submission;
  const auto job_inputs = check_field("job_inputs", [&] { return examine_job_inputs(database, spec); });
  std::vector<std::int64_t> inherited;
  if (spec.inherits) check_field("inherits", [&] { inherited = packs_to_inherit(database, spec); });
  JobBrief brief{spec, {}, job.app_version, spec.table ? spec.table->columns : std::vector<std::string>()};
  brief.id = *database.one<JobId>(
      "INSERT INTO jobs (owner, idempotency_key, name, app, priority, columns, inline_bytes)"
      "  VALUES (?, ?, ?, ?, ?, ?, ?) RETURNING id",
      job.owner, job.idempotency_key, spec.name, spec.app, spec.priority, brief.columns, job.inline_bytes);
  brief.owner = job.owner;
  if (job.parent && !brief.output_folder.empty()) brief.output_folder += '/' + OutputOf{brief.id}.folder();
  const CheckedJson record(brief);
  database.run("INSERT INTO briefs VALUES (?, ?, ?)", brief.id, record.text, record.checksum);
  add_command_data(database, brief.id, spec);
  database.run("INSERT INTO usage VALUES (?, 0) ON CONFLICT DO NOTHING", job.owner);
  charge_for_job(database, brief.id, static_cast<std::int64_t>(job.inline_bytes));
  // Nobody has uploaded a child's inputs for it, so it uses up no promise.
  job.parent ? claim_shared_inputs(database, brief.id, spec.inputs)
             : claim_input_blobs(database, brief.id, spec);
  add_job_inputs(database, brief.id, job_inputs);
  add_origin(database, brief.id, spec);
  add_notices(database, brief.id, spec);
  if (spec.feed) add_feed(database, brief.id, *spec.feed);
  add_links(database, brief.id, spec);
  if (spec.watched) add_watched_job(database, brief.id, job.owner, *spec.watched);
  if (spec.inherits) inherit_packs(database, brief.id, spec, inherited);
  scheduler::Terms terms = terms_of(brief, job.owner);
  if (!job_inputs.empty()) add_sources(database, terms);
  return terms;
}

void add_packs(Database& database, JobId job, const MorePacks& packs) {
  std::int64_t index = packs.first - 1;
  for (const std::vector<File>& files : packs.inputs) {
    add_pack_data(database, {job, 1, ++index}, {.files = files});
    claim_added_inputs(database, {job, 1, index}, files);
  }
  database.run("UPDATE rounds SET indices = ? WHERE job = ?", IndexSet::one_to(index), job);
}

std::optional<JobState> state_of(Database& database, JobId job) {
  return database.one<JobState>("SELECT state FROM jobs WHERE id = ?", job);
}

bool did_not_succeed(Database& database, JobId job) {
  const auto state = state_of(database, job);
  return state == JobState::failed || state == JobState::cancelled ||
         database.has_rows("SELECT 1 FROM abandoned_jobs WHERE job = ?", job);
}

// A job that was stopped for its failures has cancelled packs too, which never had their chance.
Snapshot::Job reopen_failed_packs(Database& database, JobId job) {
  forget_failures(database, job);
  database.run(
      "DELETE FROM votes WHERE (job, round, idx) IN"
      "  (SELECT job, round, idx FROM packs WHERE job = ? AND state IN ('failed', 'cancelled'))",
      job);
  database.run(
      "UPDATE packs SET state = 'waiting', failures = 0, failed_on = '[]', votes = '[]'"
      "  WHERE job = ? AND state IN ('failed', 'cancelled')",
      job);
  database.run(
      "UPDATE jobs SET state = CASE state WHEN 'failed' THEN 'waiting' ELSE state END,"
      "  waiting = waiting + failed + cancelled, failed = 0, cancelled = 0, error = NULL, ended_at = NULL"
      "  WHERE id = ?",
      job);
  return load_job(database, job);
}

Snapshot load_snapshot(Database& database) {
  Snapshot snapshot;
  snapshot.allotments = load_allotments(database);
  for (const JobId id : database.all<JobId>("SELECT id FROM jobs WHERE ended_at IS NULL ORDER BY id"))
    snapshot.jobs.push_back(load_job(database, id));
  for (Rows rows = database.query("SELECT id, mode, reserved_for, profile, planner FROM workers WHERE "
                                  "profile IS NOT NULL ORDER BY id");
       rows.next();) {
    auto& [offer, record] = snapshot.workers.emplace_back();
    rows.into(record.id, record.mode, record.reserved_for, offer.profile, offer.planner);
  }

  Rows rows = database.query(
      "SELECT id, job, round, idx, worker, cpus, gpus, memory_bytes, phase, begun, directive,"
      "  compares FROM attempts WHERE job != 0 ORDER BY id");
  while (rows.next()) {
    Attempt& attempt = snapshot.open_attempts.emplace_back();
    rows.into(attempt.id, attempt.pack, attempt.worker, attempt.resources.cpus, attempt.resources.gpus,
              attempt.resources.memory_bytes, attempt.phase, attempt.begun, attempt.directive,
              attempt.compares);
  }
  snapshot.last_attempt = database.one<AttemptId>("SELECT id FROM last_attempt").value();
  return snapshot;
}

}  // namespace traygrid::store
