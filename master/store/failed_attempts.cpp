#include "master/store/failed_attempts.hpp"

#include <map>

#include "master/store/blob_rows.hpp"
#include "master/store/checksums.hpp"

namespace traygrid::store {
namespace {

using scheduler::Attempt;
using scheduler::Phase;

constexpr int most_kept = 10;

// A pack counts the attempts that have begun. Some may have begun after this one, as a second copy does.
void keep(Database& database, const Attempt& attempt, const Result& result) {
  const Result printed{.products = {result.products.stdout_parts, result.products.stderr_parts}};
  const std::string streams = to_json(printed.products);
  database.run(
      "INSERT INTO failed_attempts SELECT job, round, idx, ?4, attempts"
      "    - (SELECT count(*) FROM attempts WHERE id > ?4 AND job = ?1 AND round = ?2 AND idx = ?3"
      "         AND begun = 1 AND compares = 0)"
      "    - (SELECT count(*) FROM failed_attempts WHERE job = ?1 AND round = ?2 AND idx = ?3 AND attempt > "
      "?4),"
      "  ?5, ?6, ?7, ?8, ?9, ?10 FROM packs WHERE job = ?1 AND round = ?2 AND idx = ?3",
      attempt.pack, attempt.id, attempt.worker, result.exit_code, result.error, result.runtime, streams,
      checksum_of(streams));
  claim_result_blobs(database, attempt.pack, printed);
  database.run(
      "DELETE FROM failed_attempts WHERE job = ?1 AND round = ?2 AND idx = ?3 AND attempt <="
      "  (SELECT attempt FROM failed_attempts WHERE job = ?1 AND round = ?2 AND idx = ?3"
      "     ORDER BY attempt DESC LIMIT 1 OFFSET ?4)",
      attempt.pack, most_kept);
}

}  // namespace

void keep_failed_attempts(Database& database, const std::vector<scheduler::Record>& records,
                          std::span<const Result> results) {
  std::map<AttemptId, const Result*> failures;
  for (const Result& result : results) {
    if (result.outcome != Outcome::done && !result.error.empty()) failures.emplace(result.attempt, &result);
  }
  if (failures.empty()) return;
  for (const scheduler::Record& record : records) {
    const auto* attempt = std::get_if<Attempt>(&record);
    if (attempt == nullptr || (attempt->phase != Phase::failed && attempt->phase != Phase::returned))
      continue;
    const auto failure = failures.extract(attempt->id);
    if (failure && attempt->begun && !attempt->compares && !attempt->pack.is_plan())
      keep(database, *attempt, *failure.mapped());
  }
}

std::vector<FailedAttempt> list_failed_attempts(Database& database, const PackId& pack) {
  std::vector<FailedAttempt> attempts;
  Rows rows = database.query(
      "SELECT number, workers.name, exit_code, error, runtime_ms, streams, checksum"
      "  FROM failed_attempts LEFT JOIN workers ON workers.id = worker"
      "  WHERE job = ? AND round = ? AND idx = ? ORDER BY attempt",
      pack);
  while (rows.next()) {
    FailedAttempt& attempt = attempts.emplace_back();
    attempt.number = rows.take<int>();
    attempt.worker = rows.take<std::optional<std::string>>().value_or("");
    rows.into(attempt.exit_code, attempt.error, attempt.runtime);
    if (auto printed = take_if_sound<Products>(rows)) {
      attempt.products = std::move(*printed);
    } else {
      attempt.error += " (what it printed is damaged in the master's database)";
    }
  }
  return attempts;
}

}  // namespace traygrid::store
