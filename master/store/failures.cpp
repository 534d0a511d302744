#include "master/store/failures.hpp"

#include <algorithm>
#include <cstring>

#include "master/store/accounts.hpp"

namespace traygrid::store {
namespace {

constexpr std::size_t max_examples = 20;
constexpr std::size_t max_causes_listed = 50;

struct Examples {
  std::vector<std::int64_t> indices;
  std::vector<WorkerId> workers;

  void add(std::int64_t index, std::optional<WorkerId> worker) {
    if (indices.size() < max_examples) indices.push_back(index);
    if (worker && workers.size() < max_examples && std::ranges::count(workers, *worker) == 0)
      workers.push_back(*worker);
  }
};

// A message often names the pack's own index or values, so lines that differ only in their numbers count as
// one. A number is such as 7, -1.5e-3 or 0x7ffd.
std::string pattern_of(std::string_view line) {
  std::string pattern;
  bool in_number = false;
  for (const unsigned char letter : line) {
    const bool goes_on = in_number && (std::isxdigit(letter) != 0 || std::strchr("x.+-", letter) != nullptr);
    in_number = goes_on || std::isdigit(letter) != 0;
    if (goes_on) continue;
    if (in_number && pattern.ends_with('-')) pattern.pop_back();
    pattern += in_number ? '#' : static_cast<char>(letter);
  }
  return pattern;
}

// Fills in the examples of a cause that is known.
std::optional<std::int64_t> find_cause(Database& database, JobId job, const Result& result,
                                       Examples& examples) {
  Rows rows = database.query(
      "SELECT indices, workers, id FROM causes"
      "  WHERE job = ? AND pattern = ? AND error = ? AND exit_code IS NOT DISTINCT FROM ?",
      job, pattern_of(result.last_line), result.error, result.exit_code);
  if (!rows.next()) return std::nullopt;
  rows.into(examples.indices, examples.workers);
  return rows.take<std::int64_t>();
}

}  // namespace

void add_failure(Database& database, const PackId& pack, std::optional<WorkerId> worker,
                 const Result& result) {
  database.run("INSERT INTO failed_packs VALUES (?, ?, ?) ON CONFLICT DO NOTHING", pack);
  Examples examples;
  const auto cause = find_cause(database, pack.job, result, examples);
  examples.add(pack.index, worker);
  if (cause) {
    return database.run("UPDATE causes SET packs = packs + 1, indices = ?, workers = ? WHERE id = ?",
                        examples.indices, examples.workers, *cause);
  }
  database.run(
      "INSERT INTO causes (job, round, indices, workers, error, exit_code, last_line, pattern, packs)"
      "  VALUES (?, ?, ?, ?, ?, ?, ?, ?, 1)",
      pack.job, pack.round, examples.indices, examples.workers, result.error, result.exit_code,
      result.last_line, pattern_of(result.last_line));
}

void forget_failures(Database& database, JobId job) {
  database.run("DELETE FROM failed_packs WHERE job = ?", job);
  database.run("DELETE FROM causes WHERE job = ?", job);
}

Failures list_failures(Database& database, JobId job) {
  Failures failures;
  Rows rows = database.query(
      "SELECT error, exit_code, last_line, packs, round, indices, workers FROM causes WHERE job = ?"
      "  ORDER BY packs DESC, id LIMIT ?",
      job, max_causes_listed + 1);
  while (rows.next()) {
    failures.truncated = failures.items.size() == max_causes_listed;
    if (failures.truncated) break;
    Cause& cause = failures.items.emplace_back();
    rows.into(cause.error, cause.exit_code, cause.last_line, cause.count, cause.round, cause.indices);
    for (const WorkerId worker : rows.take<std::vector<WorkerId>>())
      cause.workers.push_back(name_of_worker(database, worker));
  }
  return failures;
}

}  // namespace traygrid::store
