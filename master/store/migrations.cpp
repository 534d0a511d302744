#include "master/store/migrations.hpp"

#include <array>

#include "master/store/checksums.hpp"
#include "master/store/people.hpp"

namespace traygrid::embedded {
std::string_view schema_0001_grid();
std::string_view schema_0002_housekeeping();
std::string_view schema_0003_rounds();
std::string_view schema_0004_releases();
std::string_view schema_0005_reports();
std::string_view schema_0006_checkpoints();
std::string_view schema_0007_plugins();
std::string_view schema_0008_bucket();
std::string_view schema_0009_integrity();
std::string_view schema_postgresql_0008_grid();
std::string_view schema_postgresql_0009_integrity();
}  // namespace traygrid::embedded

namespace traygrid::store {
namespace {

constexpr std::array migrations{
    &embedded::schema_0001_grid,     &embedded::schema_0002_housekeeping, &embedded::schema_0003_rounds,
    &embedded::schema_0004_releases, &embedded::schema_0005_reports,      &embedded::schema_0006_checkpoints,
    &embedded::schema_0007_plugins,  &embedded::schema_0008_bucket,       &embedded::schema_0009_integrity};

// Each brings a database up to the format of that many of SQLite's migrations.
struct Twin {
  std::size_t format;
  std::string_view (*script)();
};
constexpr std::array postgres_migrations{Twin{8, &embedded::schema_postgresql_0008_grid},
                                         Twin{9, &embedded::schema_postgresql_0009_integrity}};
static_assert(postgres_migrations.back().format == migrations.size(), "add the same to schema/postgresql");

// Does what SQL cannot, on either engine, right after the script of `format` and in its transaction.
void finish_migration(Database& database, std::size_t format) {
  constexpr std::size_t first_with_checksums = 9;
  if (format != first_with_checksums) return;
  add_checksums(database);
  tidy_stored_names(database);
}

std::size_t stored_format(Database& database) {
  if (!database.is_postgres()) return database.one<std::size_t>("PRAGMA user_version").value();
  const bool has_grid =
      database
          .query("SELECT 1 FROM pg_tables WHERE schemaname = current_schema() AND tablename = 'grid_format'")
          .next();
  return has_grid ? database.one<std::size_t>("SELECT version FROM grid_format").value() : 0;
}

}  // namespace

std::size_t known_format(Database& database) {
  const std::size_t version = stored_format(database);
  if (version > migrations.size()) {
    throw bad_input(
        "the database has format {}, from a newer Traygrid; this one reads up to {}. Upgrade the master",
        version, migrations.size());
  }
  return version;
}

bool is_current(Database& database) { return known_format(database) == migrations.size(); }

void lock_schema(Database& database) {
  database.run_script("SELECT pg_advisory_xact_lock(hashtext('traygrid ' || current_schema()))");
}

void migrate_postgres(Database& database) {
  for (const auto& [format, script] : postgres_migrations) {
    if (format <= known_format(database)) continue;
    database.run_script(fmt::format("{}; UPDATE grid_format SET version = {}", script(), format));
    finish_migration(database, format);
  }
}

void migrate_sqlite(Database& database, std::size_t format) {
  for (std::size_t version = known_format(database); version < format; ++version) {
    database.begin();
    database.run_script(fmt::format("{}; PRAGMA user_version = {}", migrations.at(version)(), version + 1));
    finish_migration(database, version + 1);
    database.commit();
  }
}

void migrate(Database& database) {
  if (database.is_postgres()) {
    database.begin();
    migrate_postgres(database);
    return database.commit();
  }
  migrate_sqlite(database, migrations.size());
}

}  // namespace traygrid::store
