#include "master/store/records.hpp"

#include <cassert>
#include <utility>

#include "master/reports.hpp"
#include "master/store/blob_rows.hpp"
#include "master/store/checksums.hpp"
#include "master/store/failed_attempts.hpp"
#include "master/store/failures.hpp"
#include "master/store/leases.hpp"
#include "master/store/notices.hpp"
#include "master/store/plans.hpp"
#include "master/store/summaries.hpp"

namespace traygrid::store {
namespace {

using namespace scheduler;

Target row_of(const PackId& pack) { return {"packs", {pack.job.value, pack.round, pack.index}}; }

class RecordWriter {
 public:
  RecordWriter(Database& database, std::span<const Result> results, AttemptId& last_attempt)
      : database_(database), results_(results), first_attempt_(last_attempt), last_attempt_(last_attempt) {}

  void finish() {
    flush_pack();
    if (last_attempt_ != first_attempt_)
      database_.run_in_bulk({"last_attempt"}, "UPDATE last_attempt SET id = ?", last_attempt_);
    for (const JobRecord* job : ended_jobs_) post_notices(database_, job->id, job->state, job->packs);
    for (const auto& [job, bytes] : inline_bytes_) charge_for_job(database_, job, bytes);
    for (const auto& [worker, work] : done_by_) add_contribution(database_, worker, work.packs, work.time);
  }

  void operator()(const Attempt& attempt) {
    const Target row{"attempts", {attempt.id.value}};
    if (attempt.id > last_attempt_) {
      last_attempt_ = attempt.id;
      database_.run_in_bulk(row, "INSERT INTO attempts VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                            attempt.id, attempt.pack, attempt.worker, attempt.resources.cpus,
                            attempt.resources.gpus, attempt.resources.memory_bytes, attempt.phase,
                            attempt.directive, attempt.compares, attempt.begun);
    } else if (is_open(attempt.phase)) {
      database_.run_in_bulk(row, "UPDATE attempts SET phase = ?, directive = ?, begun = ? WHERE id = ?",
                            attempt.phase, attempt.directive, attempt.begun, attempt.id);
    } else {
      database_.run_in_bulk(row, "DELETE FROM attempts WHERE id = ?", attempt.id);
    }
    if (attempt.phase == Phase::done || attempt.phase == Phase::failed)
      use_up_uploads(database_, attempt.worker, blobs_of(reported(attempt.id).products));
    if (attempt.phase == Phase::done && !attempt.pack.is_plan() && !attempt.compares) {
      Work& work = done_by_[attempt.worker];
      ++work.packs;
      work.time += reported(attempt.id).runtime;
    }
  }

  // It waits, for a result that follows it goes into the same statement.
  void operator()(const PackRecord& pack) {
    flush_pack();
    pack_ = &pack;
  }

  void operator()(const VoteRecord& vote) {
    const Result& result = reported(vote.attempt);
    const CheckedJson record(result);
    database_.run("INSERT INTO votes VALUES (?, ?, ?, ?, ?, ?)", vote.pack, vote.attempt, record.text,
                  record.checksum);
    claim_result_blobs(database_, vote.pack, result);
  }

  void operator()(const ResultRecord& record) {
    if (!record.voted) return keep(record, reported(record.attempt));
    keep(record, load_vote(database_, record.pack, record.attempt));
    database_.run("DELETE FROM votes WHERE job = ? AND round = ? AND idx = ?", record.pack);
  }

  void operator()(const RoundRecord& round) {
    database_.run("INSERT INTO rounds VALUES (?, ?, ?, ?)", round.job, round.round, round.indices,
                  round.pack_memory_bytes);
  }

  void operator()(const JobRecord& job) {
    const PackCounts& packs = job.packs;
    // This spares the index, the triggers and the checks that go with a job's state.
    if (job.only_counts_changed) {
      return database_.run_in_bulk(
          {"jobs", {job.id.value}},
          "UPDATE jobs SET waiting = ?, running = ?, done = ?, failed = ?, cancelled = ? WHERE id = ?",
          packs.waiting, packs.running, packs.done, packs.failed, packs.cancelled, job.id);
    }
    database_.run_in_bulk(
        {"jobs", {job.id.value}},
        "UPDATE jobs SET state = ?, round = ?, waiting = ?, running = ?, done = ?, failed = ?, cancelled = ?,"
        "  priority = ?, waits_for_input = ?, ended_at = CASE WHEN ? = 1 THEN unixepoch() END WHERE id = ?",
        job.state, job.round, packs.waiting, packs.running, packs.done, packs.failed, packs.cancelled,
        job.priority, job.waits_for_input, has_ended(job.state), job.id);
    if (job.error) database_.run("UPDATE jobs SET error = ? WHERE id = ?", job.error, job.id);
    if (has_ended(job.state)) ended_jobs_.push_back(&job);
    if (job.state == JobState::cancelled) keep_only_outputs(database_, job.id);
  }

  void operator()(const WorkerRecord& worker) {
    database_.run("UPDATE workers SET mode = ?, reserved_for = ? WHERE id = ?", worker.mode,
                  worker.reserved_for, worker.id);
    if (!worker.removed) return;
    database_.run("UPDATE workers SET profile = NULL, session = NULL, presence = NULL WHERE id = ?",
                  worker.id);
    database_.run("DELETE FROM worker_logs WHERE worker = ?", worker.id);
  }

 private:
  struct Work {
    std::int64_t packs = 0;
    std::chrono::milliseconds time{};
  };

  // Records come in the order of the results.
  const Result& reported(AttemptId attempt) {
    while (results_.front().attempt != attempt) results_ = results_.subspan(1);
    return results_.front();
  }

  void flush_pack() {
    const PackRecord* pack = std::exchange(pack_, nullptr);
    if (pack == nullptr) return;
    const char* sql =
        pack->is_new
            ? "INSERT INTO packs (state, attempts, failures, worker, failed_on, votes, job, round, idx)"
              "  VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)"
            : "UPDATE packs SET state = ?, attempts = ?, failures = ?, worker = ?, failed_on = ?, votes = ?"
              "  WHERE job = ? AND round = ? AND idx = ?";
    database_.run_in_bulk(row_of(pack->id), sql, pack->state, pack->attempts, pack->failures, pack->worker,
                          pack->failed_on, pack->votes, pack->id);
  }

  // Products count toward their owner's quota, in place of those of an earlier failure.
  void charge(const PackRecord& pack, const std::string& products) {
    const bool may_replace = pack.attempts != 1 || pack.failures != 0 || !pack.votes.empty();
    const std::int64_t bytes = charge_of(products) - (may_replace ? charged_for_pack(database_, pack.id) : 0);
    if (bytes != 0) inline_bytes_[pack.id.job] += bytes;
  }

  void keep(const ResultRecord& record, const Result& result) {
    assert(pack_ != nullptr && pack_->id == record.pack);
    const PackRecord& pack = *std::exchange(pack_, nullptr);
    const auto error = result.outcome == Outcome::done ? std::nullopt : std::optional(result.error);
    const CheckedJson products(result.products);
    charge(pack, products.text);
    database_.run_in_bulk(
        row_of(pack.id),
        "UPDATE packs SET state = ?, attempts = ?, failures = ?, worker = ?, failed_on = ?, votes = ?,"
        "  backend = ?, exit_code = ?, error = ?, runtime_ms = ?, ended_at_ms = ?, products = ?, checksum = "
        "?,"
        "  peak_memory_bytes = ?, cpu_ms = ? WHERE job = ? AND round = ? AND idx = ?",
        pack.state, pack.attempts, pack.failures, pack.worker, pack.failed_on, pack.votes, result.backend,
        result.exit_code, error, result.runtime, now_, products.text, products.checksum,
        result.peak_memory_bytes, result.cpu_time, pack.id);
    claim_result_blobs(database_, record.pack, result);
    if (record.state == PackState::failed) note_failure(pack, result);
    if (record.state == PackState::done && record.pack.is_plan())
      save_plan(database_, record.pack, *result.plan);
  }

  void note_failure(const PackRecord& pack, const Result& result) {
    const PackId& id = pack.id;
    database_.run("UPDATE jobs SET error = ? WHERE id = ? AND error IS NULL",
                  id.is_plan() ? result.error : fmt::format("pack {}: {}", id.index, result.error), id.job);
    if (!id.is_plan()) add_failure(database_, id, pack.worker, result);
  }

  Database& database_;
  std::span<const Result> results_;
  const AttemptId first_attempt_;
  AttemptId& last_attempt_;
  const PackRecord* pack_ = nullptr;
  std::vector<const JobRecord*> ended_jobs_;
  std::map<JobId, std::int64_t> inline_bytes_;
  std::map<WorkerId, Work> done_by_;
  const std::chrono::milliseconds now_{wall_time_ms()};
};

}  // namespace

void write_records(Database& database, const std::vector<Record>& records, std::span<const Result> results,
                   AttemptId& last_attempt) {
  if (records.empty()) return;
  RecordWriter writer(database, results, last_attempt);
  for (const Record& record : records) std::visit(writer, record);
  writer.finish();
  keep_failed_attempts(database, records, results);
}

}  // namespace traygrid::store
