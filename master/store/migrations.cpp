#include "master/store/migrations.hpp"

#include <array>

namespace traygrid::embedded {
std::string_view schema_0001_grid();
std::string_view schema_0002_housekeeping();
std::string_view schema_0003_rounds();
std::string_view schema_0004_releases();
std::string_view schema_0005_reports();
std::string_view schema_0006_checkpoints();
std::string_view schema_0007_plugins();
std::string_view schema_0008_bucket();
}  // namespace traygrid::embedded

namespace traygrid::store {
namespace {

constexpr std::array migrations{&embedded::schema_0001_grid,    &embedded::schema_0002_housekeeping,
                                &embedded::schema_0003_rounds,  &embedded::schema_0004_releases,
                                &embedded::schema_0005_reports, &embedded::schema_0006_checkpoints,
                                &embedded::schema_0007_plugins, &embedded::schema_0008_bucket};

}  // namespace

std::size_t known_format(Database& database) {
  const std::size_t version = database.one<std::size_t>("PRAGMA user_version").value();
  if (version > migrations.size()) {
    throw bad_input(
        "the database has format {}, from a newer Traygrid; this one reads up to {}. Upgrade the master",
        version, migrations.size());
  }
  return version;
}

void migrate(Database& database) {
  for (std::size_t version = known_format(database); version < migrations.size(); ++version) {
    database.run_script(
        fmt::format("BEGIN; {}; PRAGMA user_version = {}; COMMIT", migrations.at(version)(), version + 1));
  }
}

}  // namespace traygrid::store
