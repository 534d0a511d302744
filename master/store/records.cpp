#include "master/store/records.hpp"

#include <utility>

#include "master/store/blob_rows.hpp"
#include "master/store/leases.hpp"

namespace traygrid::store {
namespace {

using namespace scheduler;

class RecordWriter {
 public:
  RecordWriter(Database& database, std::span<const Result> results)
      : database_(database), results_(results) {}

  void operator()(const Attempt& attempt) {
    database_.run(
        "INSERT INTO attempts (id, job, round, idx, worker, cpus, gpus, memory_bytes, phase, directive, "
        "compares,"
        "    begun_at, ended_at)"
        "  VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, iif(?, unixepoch(), NULL), iif(?, NULL, unixepoch()))"
        "  ON CONFLICT DO UPDATE SET phase = excluded.phase, directive = excluded.directive,"
        "    begun_at = coalesce(begun_at, excluded.begun_at), ended_at = excluded.ended_at",
        attempt.id, attempt.pack, attempt.worker, attempt.resources.cpus, attempt.resources.gpus,
        attempt.resources.memory_bytes, attempt.phase, attempt.directive, attempt.compares, attempt.begun,
        is_open(attempt.phase));
  }

  void operator()(const PackRecord& pack) {
    database_.run(
        "INSERT INTO packs (job, round, idx, state, attempts, failures, worker, failed_on, votes)"
        "  VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)"
        "  ON CONFLICT DO UPDATE SET state = excluded.state, attempts = excluded.attempts,"
        "    failures = excluded.failures, worker = excluded.worker, failed_on = excluded.failed_on,"
        "    votes = excluded.votes",
        pack.id, pack.state, pack.attempts, pack.failures, pack.worker, pack.failed_on, pack.votes);
  }

  void operator()(const VoteRecord& vote) {
    const Result& result = reported(vote.attempt);
    database_.run("INSERT INTO votes VALUES (?, ?, ?, ?, ?)", vote.pack, vote.attempt, result);
    claim_result_blobs(database_, vote.pack, result);
  }

  void operator()(const ResultRecord& record) {
    if (!record.voted) return keep(record, reported(record.attempt));
    keep(record,
         database_
             .one<Result>("SELECT result FROM votes WHERE job = ? AND round = ? AND idx = ? AND attempt = ?",
                          record.pack, record.attempt)
             .value());
    database_.run("DELETE FROM votes WHERE job = ? AND round = ? AND idx = ?", record.pack);
  }

  void operator()(const RoundRecord& round) {
    database_.run("INSERT INTO rounds VALUES (?, ?, ?, ?)", round.job, round.round, round.indices,
                  round.pack_memory_bytes);
  }

  void operator()(const JobRecord& job) {
    const PackCounts& packs = job.packs;
    database_.run(
        "UPDATE jobs SET state = ?, round = ?, waiting = ?, running = ?, done = ?, failed = ?, cancelled = ?,"
        "  priority = ?, error = coalesce(?, error), ended_at = iif(?, unixepoch(), NULL) WHERE id = ?",
        job.state, job.round, packs.waiting, packs.running, packs.done, packs.failed, packs.cancelled,
        job.priority, job.error, has_ended(job.state), job.id);
  }

  void operator()(const WorkerRecord& worker) {
    database_.run("UPDATE workers SET mode = ?, reserved_for = ? WHERE id = ?", worker.mode,
                  worker.reserved_for, worker.id);
    if (worker.removed)
      database_.run("UPDATE workers SET profile = NULL, session = NULL WHERE id = ?", worker.id);
  }

 private:
  // Records come in the order of the results.
  const Result& reported(AttemptId attempt) {
    while (results_.front().attempt != attempt) results_ = results_.subspan(1);
    return results_.front();
  }

  void keep(const ResultRecord& record, const Result& result) {
    const auto error = result.outcome == Outcome::done ? std::nullopt : std::optional(result.error);
    database_.run(
        "UPDATE packs SET backend = ?, exit_code = ?, error = ?, runtime_ms = ?, products = ?"
        "  WHERE job = ? AND round = ? AND idx = ?",
        result.backend, result.exit_code, error, result.runtime, result.products, record.pack);
    claim_result_blobs(database_, record.pack, result);
    if (record.state == PackState::failed) note_failure(record.pack, result.error);
    if (record.state == PackState::done && record.pack.is_plan()) save_plan(record.pack, *result.plan);
  }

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

}  // namespace

void write_records(Database& database, const std::vector<Record>& records, std::span<const Result> results) {
  RecordWriter writer(database, results);
  for (const Record& record : records) std::visit(writer, record);
}

}  // namespace traygrid::store
