// What must be alike on both engines, and what PostgreSQL alone has to do.

#include <doctest/doctest.h>

#include <algorithm>

#include "master/store/mastership.hpp"
#include "master/store/postgres/login.hpp"
#include "tests/master/test_database.hpp"

namespace traygrid::store {
namespace {

using namespace std::string_literals;
using Texts = std::vector<std::string>;

TEST_CASE("text keeps all its bytes and sorts by them, and numbers have 64 bits, also in bulk") {
  const Texts sorted{"", "\0"s, "\0a"s, "'; --", "B", "\\x00", "a", "a\0"s, "a ", "\xc3\xa9", "\xff\xfe"};
  Database database = new_database();
  database.begin();
  std::int64_t job = 0;
  for (const std::string& text : sorted) {
    database.run("INSERT INTO apps VALUES (?1, ?1)", text);
    ++job;
    database.run_in_bulk({"checkpoints", {job}}, "INSERT INTO checkpoints VALUES (?, 1, ?, ?, ?, 0)", job,
                         INT64_MIN, INT64_MAX, text);
  }
  database.commit();
  CHECK(database.all<std::string>("SELECT description FROM apps ORDER BY name") == sorted);
  CHECK(database.all<std::string>("SELECT files FROM checkpoints ORDER BY job") == sorted);
  CHECK(database.one<std::int64_t>("SELECT max(attempt) FROM checkpoints") == INT64_MIN);
  CHECK(database.one<std::int64_t>("SELECT min(work_ms) FROM checkpoints") == INT64_MAX);
}

TEST_CASE("runs in bulk keep their order for each row, and a question sees them") {
  Database database = new_database();
  database.begin();
  for (int step = 0; step < 5000; ++step) {
    const int worker = step % 7;
    const Target row{"contributions", {worker}};
    const int turn = step / 7;
    if (turn % 100 == 0) {
      database.run_in_bulk(row, "DELETE FROM contributions WHERE worker = ?", worker);
      database.run_in_bulk(row, "INSERT INTO contributions VALUES (?, ?, 0)", worker, 0);
    }
    for (const int value : {-1, turn})
      database.run_in_bulk(row, "UPDATE contributions SET computed_ms = ? WHERE worker = ?", value, worker);
    for (const int more : {3, -2}) {
      database.run_in_bulk({row.table, row.key, Target::Effect::adds},
                           "UPDATE contributions SET packs = packs + ? WHERE worker = ?", more, worker);
    }
  }
  CHECK(database.all<int>("SELECT packs FROM contributions ORDER BY worker") ==
        std::vector{15, 15, 14, 14, 14, 14, 14});
  CHECK(database.one<int>("SELECT computed_ms FROM contributions WHERE worker = 6") == 713);
}

TEST_CASE("a recalled answer does not outlive a write, and a failed transaction leaves nothing") {
  Database database = new_database();
  const auto has_apps = [&] { return database.recall("SELECT 1 FROM apps").next(); };
  const auto add_app = [&] { database.run("INSERT INTO apps VALUES ('a', '')"); };
  database.begin();
  CHECK(!has_apps());
  add_app();
  CHECK(has_apps());
  CHECK_THROWS_AS((add_app(), database.commit()), Failure);
  database.roll_back();
  database.begin();
  CHECK(!has_apps());
}

TEST_CASE("a database is described without its password, and a malformed URL is not repeated") {
  CHECK(postgres::describe("postgres://ada:secret@db:5/grid?password=secret") ==
        "postgresql://ada@db:5/grid");
  for (const char* url :
       {"postgresql://ada:x@secret@db/grid", "postgresql://ada:secret/x@db/grid",
        "postgresql://ada:secret%zz@db", "host=db password=secret", "mysql://ada:secret@db"}) {
    std::string message = "secret";
    try {
      postgres::describe(url);
    } catch (const Error& error) {
      message = error.what();
    }
    CHECK_MESSAGE(message.find("secret") == std::string::npos, url);
  }
}

TEST_CASE("both schemas have the same tables, columns, keys and triggers" * doctest::skip(!test_server())) {
  Database sqlite = new_database({":memory:"});
  Database postgres = new_database();
  CHECK(
      sqlite.all<std::string>(
          "SELECT t.name || ' ' || (c.cid + 1) || ' ' || c.name || iif(c.type = 'TEXT', ' bytea', ' bigint')"
          "    || iif(c.\"notnull\" OR c.pk, ' NO', ' YES') || iif(c.pk, ' key', '') AS line"
          "  FROM sqlite_schema t, pragma_table_info(t.name) c"
          "  WHERE t.type = 'table' AND t.name != 'sqlite_sequence' ORDER BY line") ==
      postgres.all<std::string>(
          "SELECT concat_ws(' ', table_name, ordinal_position, column_name, data_type, is_nullable,"
          "    (SELECT 'key' FROM pg_index WHERE indisprimary AND ordinal_position::smallint = ANY (indkey)"
          "       AND indrelid = to_regclass(table_name::text))) COLLATE \"C\" AS line"
          "  FROM information_schema.columns WHERE table_schema = current_schema() AND table_name NOT IN"
          "    ('sequences', 'grid_format', 'authority', 'active_master', 'mastership') ORDER BY line"));
  const auto twins = postgres.all<std::string>(
      "SELECT indexname FROM pg_indexes WHERE schemaname = current_schema() UNION ALL"
      "  SELECT trigger_name::name FROM information_schema.triggers WHERE trigger_schema = current_schema()");
  for (const std::string& name : sqlite.all<std::string>(
           "SELECT name FROM sqlite_schema WHERE type IN ('index', 'trigger') AND sql IS NOT NULL"))
    CHECK_MESSAGE(std::ranges::count(twins, name) == 1, name);
}

struct Masters {
  Masters() { new_database(place); }

  Database open(const std::string& term, Mode mode) const {
    return {Address{.url = place.url, .term = term}, mode};
  }

  void install(const std::string& term) const {
    Database sentinel = open(term, Mode::sentinel);
    REQUIRE(take_over(sentinel, look_at_mastership(sentinel)));
  }

  static void begin_to_add(Database& database, int ms) {
    database.roll_back();
    database.begin();
    database.one<int>("UPDATE uptime SET ms = ms + ? RETURNING ms", ms);
  }

  static void add(Database& database, int ms) {
    begin_to_add(database, ms);
    database.commit();
  }

  Address place = empty_place();
};

TEST_CASE_FIXTURE(Masters,
                  "a deposed master commits nothing, and removes no blobs" * doctest::skip(!test_server())) {
  install("old");
  Database old = open("old", Mode::writer);
  add(old, 1);
  begin_to_add(old, 10);
  install("new");
  CHECK_THROWS_AS(old.commit(), Failure);
  CHECK_THROWS_WITH(add(old, 100), doctest::Contains("another master has taken over"));
  Database sentinel = open("old", Mode::sentinel);
  CHECK(!beat(sentinel));
  CHECK(!may_remove_blobs(sentinel));

  Database successor = open("new", Mode::writer);
  add(successor, 1000);
  CHECK(successor.one<int>("SELECT ms FROM uptime") == 1001);
  CHECK(may_remove_blobs(successor));
  CHECK(successor.one<std::string>("SELECT current_setting('synchronous_commit')") == "on");
}

TEST_CASE_FIXTURE(Masters,
                  "the fence holds for a connection that was spared" * doctest::skip(!test_server())) {
  install("old");
  Database old = open("old", Mode::writer);
  add(old, 1);
  open("admin", Mode::sentinel).run("UPDATE mastership SET term = 'new'");
  CHECK_THROWS_WITH(add(old, 10), doctest::Contains("another master has taken over"));
}

TEST_CASE_FIXTURE(Masters, "a master that has beaten since is not deposed" * doctest::skip(!test_server())) {
  install("old");
  Database old = open("old", Mode::sentinel);
  Database standby = open("new", Mode::sentinel);
  const Mastership seen = look_at_mastership(standby);
  CHECK(beat(old));
  CHECK(!take_over(standby, seen));
  CHECK(beat(old));
}

}  // namespace
}  // namespace traygrid::store
