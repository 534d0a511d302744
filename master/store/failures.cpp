#include "master/store/failures.hpp"

namespace traygrid::store {
namespace {

constexpr int max_examples = 20;
constexpr std::size_t max_causes_listed = 50;

}  // namespace

void add_failure(Database& database, const PackId& pack, std::optional<WorkerId> worker,
                 const Result& result) {
  database.run("INSERT INTO failed_packs VALUES (?, ?, ?) ON CONFLICT DO NOTHING", pack);
  database.run(
      "INSERT INTO causes (job, round, indices, workers, error, exit_code, packs)"
      "  VALUES (?1, ?2, json_array(?3), json_array(?4), ?5, ?6, 1)"
      "  ON CONFLICT DO UPDATE SET packs = packs + 1,"
      "    indices = iif(packs < ?7, json_insert(indices, '$[#]', ?3), indices),"
      "    workers = iif(json_array_length(workers) < ?7 AND ?4 NOT IN (SELECT value FROM "
      "json_each(workers)),"
      "                  json_insert(workers, '$[#]', ?4), workers)",
      pack, worker, result.error, result.exit_code, max_examples);
}

void forget_failures(Database& database, JobId job) {
  database.run("DELETE FROM failed_packs WHERE job = ?", job);
  database.run("DELETE FROM causes WHERE job = ?", job);
}

Failures list_failures(Database& database, JobId job) {
  Failures failures;
  Rows rows = database.query(
      "SELECT error, exit_code, packs, round, indices,"
      "  (SELECT json_group_array(name) FROM json_each(causes.workers) JOIN workers w ON w.id = value)"
      "  FROM causes WHERE job = ? ORDER BY packs DESC, id",
      job);
  while (rows.next()) {
    failures.truncated = failures.items.size() == max_causes_listed;
    if (failures.truncated) break;
    Cause& cause = failures.items.emplace_back();
    rows.into(cause.error, cause.exit_code, cause.count, cause.round, cause.indices, cause.workers);
  }
  return failures;
}

}  // namespace traygrid::store
