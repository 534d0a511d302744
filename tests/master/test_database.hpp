// The engine that the store's tests run on: SQLite in memory, or the server that TRAYGRID_TEST_DATABASE
// names.
#pragma once

#include "common/crypto/random.hpp"
#include "common/os/host.hpp"
#include "master/store/migrations.hpp"

namespace traygrid::store {

inline std::optional<std::string> test_server() { return environment_variable("TRAYGRID_TEST_DATABASE"); }

// On the server, a schema of its own.
inline Address empty_place() {
  if (!test_server()) return {":memory:"};
  const std::string url = *test_server();
  const std::string schema = "test_" + random_token().substr(0, 12);
  Database(Address{.url = url}, Mode::writer).run_script("CREATE SCHEMA " + schema);
  const char separator = url.find('?') == std::string::npos ? '?' : '&';
  return {.url = fmt::format("{}{}options=-csearch_path%3D{}", url, separator, schema)};
}

inline Database new_database(const Address& place = empty_place()) {
  Database database(place, Mode::writer);
  migrate(database);
  return database;
}

}  // namespace traygrid::store
