#include "master/store/copies.hpp"

#include "common/text/quantities.hpp"
#include "master/store/audit.hpp"
#include "master/store/lineage.hpp"
#include "master/store/migrations.hpp"
#include "master/store/transfer.hpp"

namespace traygrid::store {
namespace {

void skip_numbers(Database& database, const std::string& table, std::int64_t count) {
  database.run("INSERT INTO sqlite_sequence SELECT ?1, 0 WHERE ?1 NOT IN (SELECT name FROM sqlite_sequence)",
               table);
  database.run("UPDATE sqlite_sequence SET seq = seq + ? WHERE name = ?", count, table);
}

}  // namespace

void copy_database(const Address& address, const std::filesystem::path& copy) {
  Database database(address, Database::Mode::reader);
  if (database.is_postgres()) return export_grid(database, copy);
  known_format(database);  // A newer one may name blobs where we would not look.
  database.run("VACUUM INTO ?", copy.string());
}

// The gap grows with the age, so that a second restore of one backup also stays clear of the first.
void revive_copy(const std::filesystem::path& copy, std::chrono::seconds age, bool is_successor) {
  constexpr std::int64_t least_gap = 100'000;
  constexpr std::int64_t attempts_per_job = 100'000;
  const std::int64_t gap = least_gap + age.count();

  Database database(copy, Database::Mode::writer);
  migrate(database);
  database.begin();
  record_start(database);
  for (const char* table : {"jobs", "workers", "tokens"}) skip_numbers(database, table, gap);
  database.run("UPDATE last_attempt SET id = id + ?", gap * attempts_per_job);
  database.run("UPDATE workers SET session = NULL");  // A worker may have restarted since, and is no clone.
  database.run("DELETE FROM page_sessions");          // Some may have been ended since.
  database.run(is_successor ? "UPDATE bucket SET address = ''" : "DELETE FROM bucket");
  audit(database,
        {master_actor, "restore", "grid", fmt::format("from a backup {} old", format_duration(age))});
  database.commit();
}

}  // namespace traygrid::store
