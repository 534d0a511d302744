#include "master/store/checks.hpp"

#include <algorithm>

#include "master/store/audit.hpp"
#include "master/store/checksums.hpp"
#include "master/store/ledger.hpp"
#include "master/store/pack_data.hpp"
#include "master/store/wrong_results.hpp"

namespace traygrid::store {
namespace {

using namespace scheduler;

constexpr std::uint64_t most_kept_bytes = std::uint64_t{4} << 30;
constexpr std::size_t most_record_bytes = 1 << 20;

template <typename T>
std::optional<T> first_if_sound(Rows rows) {
  return rows.next() ? take_if_sound<T>(rows) : std::nullopt;
}

void remove_check(Database& database, AttemptId check) {
  database.run(
      "INSERT INTO spent_blobs SELECT sha256 FROM check_blobs WHERE check_id = ? ON CONFLICT DO NOTHING",
      check);
  database.run("DELETE FROM checks WHERE id = ?", check);
}

std::string warning_key_of(AttemptId check) { return fmt::format("check {}", check); }

class CheckWriter {
 public:
  CheckWriter(Database& database, std::span<const Result> results, AttemptId& last_attempt)
      : database_(database), results_(results), last_attempt_(last_attempt) {}

  // The row lets the worker read the check's blobs, and keeps those that it uploads.
  void operator()(const CheckLease& lease) {
    const Resources& share = lease.resources;
    database_.run(
        "INSERT INTO attempts (id, job, round, idx, worker, cpus, gpus, memory_bytes, phase, directive, "
        "compares,"
        "  begun) VALUES (?, 0, 0, ?, ?, ?, ?, ?, 'running', 'proceed', ?, 1)",
        lease.attempt, lease.check, lease.worker, share.cpus, share.gpus, share.memory_bytes,
        !lease.rivals.empty());
    last_attempt_ = std::max(last_attempt_, lease.attempt);
    database_.run("UPDATE last_attempt SET id = ?", last_attempt_);
  }

  void operator()(const CheckLeaseEnded& ended) {
    database_.run("DELETE FROM attempts WHERE id = ?", ended.attempt);
  }

  void operator()(const CheckSaved& saved) {
    const Check& check = saved.check;
    const CheckedJson progress(check);
    if (check.runs.size() == 1) return add(check, progress);
    database_.run("UPDATE checks SET progress = ?, progress_checksum = ? WHERE id = ?", progress.text,
                  progress.checksum, check.id());
    if (saved.has_new_run && database_.has_rows("SELECT 1 FROM checks WHERE id = ?", check.id()))
      keep_last_result(check);
  }

  void operator()(const CheckDisputed& dispute) {
    const Check& check = dispute.check;
    audit(database_, {master_actor, "check", fmt::format("job {}", check.job), dispute.description});
    set_doubt(
        database_, check.job, warning_key_of(check.id()),
        fmt::format("the workers {} and {} got different results for the same work, and no third machine has "
                    "shown which is wrong: this job has used the result of {}",
                    check.runs[0].name, check.runs[1].name, check.runs[0].name));
  }

  void operator()(const CheckEnded& ended) {
    remove_check(database_, ended.check);
    if (ended.settles_dispute) set_doubt(database_, ended.job, warning_key_of(ended.check), std::nullopt);
  }

  void operator()(const TrustRecord& trust) {
    database_.run("UPDATE workers SET passed_checks = ?, fault = ? WHERE id = ?", trust.passed_checks,
                  trust.fault, trust.worker);
  }

  void operator()(const WrongMachine& /*machine*/) {}

 private:
  const Products& last_products_of(const Check& check) const {
    return std::ranges::find(results_, check.runs.back().attempt, &Result::attempt)->products;
  }

  void add(const Check& check, const CheckedJson& progress) {
    const PackData data = PackDataReader(database_).load(check.pack());
    const CheckedJson instructions(data);
    const Products& products = last_products_of(check);
    const std::vector<Part> blobs = blobs_of(data.files);
    if (instructions.text.size() + to_json(products).size() > most_record_bytes ||
        !has_room_for(size_of(blobs) + size_of(blobs_of(products))))
      return;
    database_.run("INSERT INTO checks VALUES (?, ?, ?, ?, ?, ?)", check.id(), check.job, progress.text,
                  progress.checksum, instructions.text, instructions.checksum);
    keep_blobs(check, blobs);
    keep_last_result(check);
  }

  bool has_room_for(std::uint64_t bytes) {
    if (bytes == 0) return true;
    const auto kept = database_.one<std::uint64_t>(
        "SELECT CAST(sum(size) AS BIGINT) FROM (SELECT DISTINCT sha256, size FROM check_blobs) AS kept");
    return kept.value_or(0) + bytes <= most_kept_bytes;
  }

  void keep_last_result(const Check& check) {
    const Products& products = last_products_of(check);
    const CheckedJson record(products);
    database_.run("INSERT INTO check_results VALUES (?, ?, ?, ?)", check.id(), check.runs.back().attempt,
                  record.text, record.checksum);
    keep_blobs(check, blobs_of(products));
  }

  void keep_blobs(const Check& check, const std::vector<Part>& blobs) {
    for (const Part& blob : blobs) {
      database_.run(
          "INSERT INTO check_blobs SELECT sha256, ?, size FROM blobs WHERE sha256 = ? ON CONFLICT DO NOTHING",
          check.id(), blob.sha256);
    }
  }

  Database& database_;
  std::span<const Result> results_;
  AttemptId& last_attempt_;
};

}  // namespace

void write_check_records(Database& database, const std::vector<CheckRecord>& records,
                         std::span<const Result> results, AttemptId& last_attempt) {
  CheckWriter writer(database, results, last_attempt);
  for (const CheckRecord& record : records) std::visit(writer, record);
}

std::optional<Lease> load_check_lease(Database& database, const CheckLease& lease) {
  const auto check = first_if_sound<Check>(
      database.query("SELECT progress, progress_checksum FROM checks WHERE id = ?", lease.check));
  auto data = first_if_sound<PackData>(
      database.query("SELECT data, data_checksum FROM checks WHERE id = ?", lease.check));
  if (!check || !data || is_still_damaged(database, {DamagedRecord::Kind::brief, check->job}))
    return std::nullopt;

  Lease loaded{lease.attempt, check->job, check->round, check->index, lease.resources, std::move(*data)};
  for (const AttemptId rival : lease.rivals) {
    auto products = first_if_sound<Products>(
        database.query("SELECT products, checksum FROM check_results WHERE check_id = ? AND attempt = ?",
                       lease.check, rival));
    if (!products) return std::nullopt;
    loaded.rivals.push_back(std::move(*products));
  }
  return loaded;
}

void resume_checks(Database& database, Snapshot& snapshot) {
  database.run("DELETE FROM attempts WHERE job = 0");
  std::vector<AttemptId> damaged;
  for (Rows rows = database.query("SELECT id, progress, progress_checksum FROM checks ORDER BY id");
       rows.next();) {
    const auto id = rows.take<AttemptId>();
    auto check = take_if_sound<Check>(rows);
    check ? snapshot.checks.push_back(std::move(*check)) : damaged.push_back(id);
  }
  for (const AttemptId id : damaged) remove_check(database, id);
  for (const Check& check : snapshot.checks) {
    if (!snapshot.checked_jobs.contains(check.job))
      snapshot.checked_jobs[check.job] = load_job(database, check.job).terms;
  }
  snapshot.trust = database.query("SELECT id, passed_checks, fault FROM workers WHERE profile IS NOT NULL")
                       .all(&TrustRecord::worker, &TrustRecord::passed_checks, &TrustRecord::fault);
}

void drop_checks_of(Database& database, JobId job) {
  for (const AttemptId id : database.all<AttemptId>("SELECT id FROM checks WHERE job = ?", job))
    remove_check(database, id);
}

}  // namespace traygrid::store
