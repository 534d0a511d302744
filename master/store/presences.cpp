#include "master/store/presences.hpp"

#include <algorithm>

#include "common/base/error.hpp"

namespace traygrid::store {
namespace {

// A damaged record counts as none, for the worker's next reports replace it.
template <typename Record>
Record parse_or_forget(const std::string& text) {
  try {
    return from_json<Record>(text);
  } catch (const Error&) {
    return {};
  }
}

}  // namespace

std::map<WorkerId, fleet::Presence> load_presences(Database& database) {
  std::map<WorkerId, fleet::Presence> presences;
  for (const auto& [worker, text] : database.all<std::pair<WorkerId, std::string>>(
           "SELECT id, presence FROM workers WHERE presence IS NOT NULL"))
    presences[worker] = parse_or_forget<fleet::Presence>(text);
  return presences;
}

void save_presence(Database& database, WorkerId worker, const fleet::Presence& presence) {
  database.run("UPDATE workers SET presence = ? WHERE id = ? AND profile IS NOT NULL", presence, worker);
}

std::vector<LogLine> load_worker_log(Database& database, WorkerId worker) {
  return parse_or_forget<std::vector<LogLine>>(
      database.one<std::string>("SELECT lines FROM worker_logs WHERE worker = ?", worker).value_or("[]"));
}

void extend_worker_log(Database& database, WorkerId worker, std::span<const LogLine> lines) {
  if (!database.has_rows("SELECT 1 FROM workers WHERE id = ? AND profile IS NOT NULL", worker)) return;
  std::vector<LogLine> log = load_worker_log(database, worker);
  for (const LogLine& line : lines) {
    if (std::ranges::count(log, line) == 0) log.push_back(line);
  }
  if (log.size() > most_log_lines) log.erase(log.begin(), log.end() - most_log_lines);
  database.run(
      "INSERT INTO worker_logs (worker, lines) VALUES (?, ?)"
      "  ON CONFLICT (worker) DO UPDATE SET lines = excluded.lines",
      worker, log);
}

}  // namespace traygrid::store
