#include "master/store/migrations.hpp"

#include <array>

#include "master/store/checksums.hpp"
#include "master/store/people.hpp"

namespace traygrid::embedded {
std::string_view schema_0008_grid();
std::string_view schema_0009_integrity();
std::string_view schema_postgresql_0008_grid();
std::string_view schema_postgresql_0009_integrity();
}  // namespace traygrid::embedded

namespace traygrid::store {
namespace {

// Each has a script for either engine, which brings a database up to its format.
struct Migration {
  std::size_t format;
  std::string_view (*for_sqlite)();
  std::string_view (*for_postgres)();
};
constexpr std::array migrations{
    Migration{8, &embedded::schema_0008_grid, &embedded::schema_postgresql_0008_grid},
    Migration{9, &embedded::schema_0009_integrity, &embedded::schema_postgresql_0009_integrity}};
constexpr std::size_t present_format = migrations.back().format;

// Does what SQL cannot, on either engine, right after the script of `format` and in its transaction.
void finish_migration(Database& database, std::size_t format) {
  constexpr std::size_t first_with_checksums = 9;
  if (format != first_with_checksums) return;
  add_checksums(database);
  tidy_stored_names(database);
}

std::size_t stored_format(Database& database) {
  if (!database.is_postgres()) return database.one<std::size_t>("PRAGMA user_version").value();
  const bool has_grid = database.has_rows(
      "SELECT 1 FROM pg_tables WHERE schemaname = current_schema() AND tablename = 'grid_format'");
  return has_grid ? database.one<std::size_t>("SELECT version FROM grid_format").value() : 0;
}

}  // namespace

std::size_t known_format(Database& database) {
  const std::size_t version = stored_format(database);
  if (version > present_format) {
    throw bad_input(
        "the database has format {}, from a newer Traygrid; this one reads up to {}. Upgrade the master",
        version, present_format);
  }
  if (version > 0 && version < migrations.front().format)
    throw bad_input("the database has format {}, which no released Traygrid has written", version);
  return version;
}

bool is_current(Database& database) { return known_format(database) == present_format; }

void lock_schema(Database& database) {
  database.run_script("SELECT pg_advisory_xact_lock(hashtext('traygrid ' || current_schema()))");
}

void migrate_postgres(Database& database) {
  for (const Migration& step : migrations) {
    if (step.format <= known_format(database)) continue;
    database.run_script(
        fmt::format("{}; UPDATE grid_format SET version = {}", step.for_postgres(), step.format));
    finish_migration(database, step.format);
  }
}

void migrate_sqlite(Database& database, std::size_t format) {
  for (const Migration& step : migrations) {
    if (step.format <= known_format(database) || step.format > format) continue;
    database.begin();
    database.run_script(fmt::format("{}; PRAGMA user_version = {}", step.for_sqlite(), step.format));
    finish_migration(database, step.format);
    database.commit();
  }
}

void migrate(Database& database) {
  if (database.is_postgres()) {
    database.begin();
    migrate_postgres(database);
    return database.commit();
  }
  migrate_sqlite(database, present_format);
}

}  // namespace traygrid::store
