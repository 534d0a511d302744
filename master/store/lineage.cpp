#include "master/store/lineage.hpp"

#include <algorithm>

#include "common/crypto/random.hpp"
#include "common/crypto/sha256.hpp"
#include "master/store/migrations.hpp"

namespace traygrid::store {
namespace {

constexpr std::size_t first_format_with_starts = 9;

// Only open attempts have a row, so twice the last id less the rows counts each beginning and each end.
std::int64_t progress_of(Database& database) {
  return database
      .one<std::int64_t>(
          "SELECT 2 * id - (SELECT count(*) FROM attempts) + (SELECT coalesce(max(id), 0) FROM audit)"
          "  FROM last_attempt")
      .value_or(0);
}

bool has_token_hash(Database& database, const std::string& hash) {
  return database.has_rows("SELECT 1 FROM tokens WHERE sha256 = ?", hash);
}

}  // namespace

void record_start(Database& database) {
  const std::int64_t last = database.one<std::int64_t>("SELECT max(id) FROM starts").value_or(0);
  database.run("INSERT INTO starts VALUES (?, ?, ?)", last + 1, random_token(), progress_of(database));
}

Position position_of(Database& database) {
  const std::size_t format = known_format(database);
  Position position{.progress = progress_of(database)};
  if (format < first_format_with_starts) return position;
  position.grid = database.one<std::string>("SELECT mark FROM starts ORDER BY id LIMIT 1").value_or("");
  position.start = database.one<std::string>("SELECT mark FROM starts ORDER BY id DESC LIMIT 1").value_or("");
  return position;
}

bool has_reached(Database& database, const Position& position) {
  const Position now = position_of(database);
  if (now.start == position.start) return now.progress >= position.progress;
  if (now.start.empty()) return false;
  const auto start = position.start.empty()
                         ? std::optional<std::int64_t>(0)
                         : database.one<std::int64_t>("SELECT id FROM starts WHERE mark = ?", position.start);
  return start && database.one<std::int64_t>("SELECT progress FROM starts WHERE id > ? ORDER BY id LIMIT 1",
                                             *start) >= position.progress;
}

bool hold_same_grid(Database& one, Database& other) {
  const std::string grid = position_of(one).grid;
  if (!grid.empty() && grid == position_of(other).grid) return true;
  return std::ranges::any_of(one.all<std::string>("SELECT sha256 FROM tokens"),
                             [&](const std::string& hash) { return has_token_hash(other, hash); });
}

bool has_token(Database& database, std::string_view token) { return has_token_hash(database, sha256(token)); }

bool has_revoked_anything(Database& database) {
  return database.has_rows("SELECT 1 FROM audit WHERE action = 'revoke' LIMIT 1");
}

bool has_been_used(Database& database) {
  return database.has_rows("SELECT 1 WHERE EXISTS (SELECT 1 FROM tokens) OR EXISTS (SELECT 1 FROM jobs)");
}

}  // namespace traygrid::store
