#include "master/store/ledger.hpp"

#include "master/store/blob_rows.hpp"
#include "master/store/leases.hpp"

namespace traygrid::store {
namespace {

using scheduler::Attempt;
using scheduler::JobRecord;
using scheduler::PackRecord;
using scheduler::ResultRecord;
using scheduler::RoundRecord;
using scheduler::Snapshot;

scheduler::Terms terms_of(const JobBrief& brief, const std::string& owner) {
  return {brief.id, owner, brief.app, brief.app_version, brief.needs, brief.priority, brief.retries};
}

void add_pack_data(Database& database, const PackId& pack, const PackData& data) {
  database.run("INSERT INTO pack_data VALUES (?, ?, ?, ?)", pack, data);
}

void add_command_data(Database& database, JobId id, const Submission& job) {
  if (!job.table) {
    for (const auto& [index, files] : job.pack_inputs)
      add_pack_data(database, {id, 1, std::stoll(index)}, {.files = files});
    return;
  }
  std::int64_t index = 0;
  for (const auto& row : job.table->rows) {
    PackData data{.values = row};
    if (const auto own = job.pack_inputs.find(std::to_string(++index)); own != job.pack_inputs.end())
      data.files = own->second;
    add_pack_data(database, {id, 1, index}, data);
  }
}

class RecordWriter {
 public:
  RecordWriter(Database& database, std::span<const Result> results)
      : database_(database), results_(results) {}

  void operator()(const Attempt& attempt) {
    database_.run(
        "INSERT INTO attempts VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, iif(?, unixepoch(), NULL), iif(?, NULL, "
        "unixepoch()))"
        "  ON CONFLICT DO UPDATE SET phase = excluded.phase, ended_at = excluded.ended_at,"
        "    begun_at = coalesce(begun_at, excluded.begun_at)",
        attempt.id, attempt.pack, attempt.worker, attempt.resources.cpus, attempt.resources.gpus,
        attempt.resources.memory_bytes, attempt.phase, attempt.begun, is_open(attempt.phase));
  }

  void operator()(const PackRecord& pack) {
    database_.run(
        "INSERT INTO packs (job, round, idx, state, attempts, failures, worker) VALUES (?, ?, ?, ?, ?, ?, ?)"
        "  ON CONFLICT DO UPDATE SET state = excluded.state, attempts = excluded.attempts,"
        "    failures = excluded.failures, worker = excluded.worker",
        pack.id, pack.state, pack.attempts, pack.failures, pack.worker);
  }

  void operator()(const ResultRecord& record) {
    // Records come in the order of the results.
    while (results_.front().attempt != record.attempt) results_ = results_.subspan(1);
    const Result& result = results_.front();
    const auto error = result.outcome == Outcome::done ? std::nullopt : std::optional(result.error);
    database_.run(
        "UPDATE packs SET backend = ?, exit_code = ?, error = ?, runtime_ms = ?, products = ?"
        "  WHERE job = ? AND round = ? AND idx = ?",
        result.backend, result.exit_code, error, result.runtime, result.products, record.pack);
    claim_result_blobs(database_, record.pack, result);
    if (record.state == PackState::failed) note_failure(record.pack, result.error);
    if (record.state == PackState::done && record.pack.is_plan()) save_plan(record.pack, *result.plan);
  }

  void operator()(const RoundRecord& round) {
    database_.run("INSERT INTO rounds VALUES (?, ?, ?, ?)", round.job, round.round, round.indices,
                  round.pack_memory_bytes);
  }

  void operator()(const JobRecord& job) {
    const PackCounts& packs = job.packs;
    database_.run(
        "UPDATE jobs SET state = ?, round = ?, waiting = ?, running = ?, done = ?, failed = ?, cancelled = ?,"
        "  ended_at = iif(?, unixepoch(), NULL) WHERE id = ?",
        job.state, job.round, packs.waiting, packs.running, packs.done, packs.failed, packs.cancelled,
        has_ended(job.state), job.id);
  }

 private:
  void note_failure(const PackId& pack, const std::string& error) {
    database_.run("UPDATE jobs SET error = ? WHERE id = ? AND error IS NULL",
                  pack.is_plan() ? error : fmt::format("pack {}: {}", pack.index, error), pack.job);
  }

  void save_plan(const PackId& step, PlanOutput plan) {
    std::int64_t index = 0;
    for (const PackData& data : std::exchange(plan.packs, {}))
      add_pack_data(database_, {step.job, step.round, ++index}, data);
    database_.run("INSERT OR REPLACE INTO plans VALUES (?, ?)", step.job, plan);
    database_.run("UPDATE jobs SET figures = ?, warnings = ? WHERE id = ?", plan.figures, plan.warnings,
                  step.job);
  }

  Database& database_;
  std::span<const Result> results_;
};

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
  Rows rows = database.query(
      "SELECT job, round, idx, state, attempts, failures, worker FROM packs"
      "  WHERE job = ? AND round = ? AND state IN ('waiting', 'running')",
      id, round);
  while (rows.next()) {
    PackRecord& pack = job.open_packs.emplace_back();
    rows.into(pack.id, pack.state, pack.attempts, pack.failures, pack.worker);
  }
}

std::vector<Snapshot::Job> load_open_jobs(Database& database) {
  std::vector<Snapshot::Job> jobs;
  Rows rows = database.query(
      "SELECT id, state, round, waiting + running + done + failed + cancelled, waiting, running, done, "
      "failed,"
      "  cancelled, owner FROM jobs WHERE ended_at IS NULL");
  while (rows.next()) {
    Snapshot::Job& job = jobs.emplace_back();
    PackCounts& packs = job.record.packs;
    rows.into(job.record.id, job.record.state, job.record.round, packs.total, packs.waiting, packs.running,
              packs.done, packs.failed, packs.cancelled);
    job.terms = terms_of(load_brief(database, job.record.id), rows.take<std::string>());
    load_round(database, job);
  }
  return jobs;
}

}  // namespace

std::optional<JobId> find_repeated_job(Database& database, const NewJob& job) {
  return database.one<JobId>("SELECT id FROM jobs WHERE owner = ? AND idempotency_key = ?", job.owner,
                             job.idempotency_key);
}

scheduler::Terms add_job(Database& database, const NewJob& job) {
  const Submission& spec = job.submission;
  JobBrief brief{spec, {}, job.app_version, spec.table ? spec.table->columns : std::vector<std::string>()};
  database.run(
      "INSERT INTO jobs (owner, idempotency_key, name, app, priority, columns) VALUES (?, ?, ?, ?, ?, ?)",
      job.owner, job.idempotency_key, spec.name, spec.app, spec.priority, brief.columns);
  brief.id = {database.last_inserted_id()};
  database.run("INSERT INTO briefs VALUES (?, ?)", brief.id, brief);
  add_command_data(database, brief.id, spec);
  claim_input_blobs(database, brief.id, spec);
  return terms_of(brief, job.owner);
}

void write_records(Database& database, const std::vector<scheduler::Record>& records,
                   std::span<const Result> results) {
  RecordWriter writer(database, results);
  for (const scheduler::Record& record : records) std::visit(writer, record);
}

Snapshot load_snapshot(Database& database) {
  Snapshot snapshot{.jobs = load_open_jobs(database)};
  for (Rows rows = database.query("SELECT id, profile, planner FROM workers WHERE profile IS NOT NULL");
       rows.next();) {
    scheduler::Offer& offer = snapshot.workers[rows.take<WorkerId>()];
    rows.into(offer.profile, offer.planner);
  }
  Rows rows = database.query(
      "SELECT id, job, round, idx, worker, cpus, gpus, memory_bytes, phase, begun_at IS NOT NULL FROM "
      "attempts"
      "  WHERE ended_at IS NULL");
  while (rows.next()) {
    Attempt& attempt = snapshot.open_attempts.emplace_back();
    rows.into(attempt.id, attempt.pack, attempt.worker, attempt.resources.cpus, attempt.resources.gpus,
              attempt.resources.memory_bytes, attempt.phase, attempt.begun);
  }
  snapshot.last_attempt = database.one<AttemptId>("SELECT seq FROM sqlite_sequence WHERE name = 'attempts'")
                              .value_or(AttemptId{});
  return snapshot;
}

}  // namespace traygrid::store
