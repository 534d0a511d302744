#include "master/store/transfer.hpp"

#include <functional>

#include "master/store/migrations.hpp"

namespace traygrid::store {
namespace {

constexpr int rows_per_fetch = 1000;

struct Table {
  std::string name;
  std::string columns;  // As a list in SQL.
  std::vector<bool> is_text;

  std::string name_in(const Database& database) const {
    return name == "sqlite_sequence" && database.is_postgres() ? "sequences" : name;
  }
};

// Each after those that it refers to. Those that SQLite fills by itself come last, to be overwritten.
std::vector<Table> tables_of(Database& sqlite) {
  std::vector<Table> tables;
  for (const std::string& name : sqlite.all<std::string>(
           "SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'sqlite_stat%'"
           "  ORDER BY name IN ('usage', 'job_tallies', 'sqlite_sequence'), rowid")) {
    Table& table = tables.emplace_back(Table{name});
    for (Rows rows =
             sqlite.query("SELECT name, type = 'TEXT' OR name = 'name' FROM pragma_table_info(?)", name);
         rows.next();) {
      table.columns += (table.columns.empty() ? "" : ", ") + rows.take<std::string>();
      table.is_text.push_back(rows.take<bool>());
    }
  }
  return tables;
}

// Of all rows, in any order.
struct Digest {
  std::int64_t rows = 0;
  std::size_t sum = 0;

  bool operator==(const Digest&) const = default;

  void add(const Table& table, Statement& row) {
    std::string bytes;
    for (int column = 0; column < std::ssize(table.is_text); ++column) {
      if (row.is_null(column)) {
        bytes += "null,";
      } else if (table.is_text[column]) {
        bytes += fmt::format("{}:{},", row.text(column).size(), row.text(column));
      } else {
        bytes += fmt::format("{},", row.integer(column));
      }
    }
    ++rows;
    sum += std::hash<std::string>()(bytes);
  }
};

Digest scan(Database& database, const Table& table, const std::function<void(Statement&)>& visit = {}) {
  const std::string select = fmt::format("SELECT {} FROM {}", table.columns, table.name_in(database));
  Digest digest;
  const auto read = [&](const std::string& sql) {
    const std::int64_t before = digest.rows;
    for (const auto rows = database.prepare(sql); rows->next();) {
      digest.add(table, *rows);
      if (visit) visit(*rows);
    }
    return digest.rows > before;
  };
  if (database.is_postgres()) {
    database.run_script(fmt::format("DECLARE all_{} NO SCROLL CURSOR FOR {}", table.name, select));
    while (read(fmt::format("FETCH {} FROM all_{}", rows_per_fetch, table.name))) {
    }
    database.run_script("CLOSE all_" + table.name);
  } else {
    read(select);
  }
  return digest;
}

Digest copy_table(Database& from, Database& to, const Table& table) {
  std::string places = "?";
  for (std::size_t i = 1; i < table.is_text.size(); ++i) places += ", ?";
  to.run_script("DELETE FROM " + table.name_in(to));
  const auto insert =
      to.prepare(fmt::format("INSERT INTO {} ({}) VALUES ({})", table.name_in(to), table.columns, places));
  std::int64_t number = 0;
  return scan(from, table, [&](Statement& row) {
    for (int column = 0; column < std::ssize(table.is_text); ++column) {
      const bool null = row.is_null(column);
      table.is_text[column] ? insert->bind_text(null ? std::nullopt : std::optional(row.text(column)))
                            : insert->bind_integer(null ? std::nullopt : std::optional(row.integer(column)));
    }
    insert->run_in_bulk({"copy", {++number}});
    insert->reset();
  });
}

std::int64_t copy_tables(Database& from, Database& to, const std::vector<Table>& tables) {
  std::vector<Digest> originals;
  originals.reserve(tables.size());
  for (const Table& table : tables) originals.push_back(copy_table(from, to, table));
  std::int64_t rows = 0;
  for (std::size_t i = 0; i < tables.size(); ++i) {
    if (scan(to, tables[i]) != originals[i])
      throw Failure(fmt::format("the copy of the table '{}' differs from the original", tables[i].name));
    rows += originals[i].rows;
  }
  return rows;
}

}  // namespace

bool is_empty(Database& postgres) {
  return !postgres.has_rows("SELECT 1 FROM pg_tables WHERE schemaname = current_schema() LIMIT 1");
}

std::int64_t import_grid(const std::filesystem::path& file, Database& postgres) {
  Database sqlite(file, Mode::writer);
  migrate(sqlite);
  sqlite.begin();
  const std::vector<Table> tables = tables_of(sqlite);
  const auto switch_triggers = [&](const char* setting) {
    for (const Table& table : tables)
      postgres.run_script(fmt::format("ALTER TABLE {} {} TRIGGER USER", table.name_in(postgres), setting));
  };

  migrate_postgres(postgres);
  switch_triggers("DISABLE");
  const std::int64_t rows = copy_tables(sqlite, postgres, tables);
  switch_triggers("ENABLE");
  for (const std::string& table :
       postgres.all<std::string>("SELECT table_name FROM information_schema.columns"
                                 "  WHERE table_schema = current_schema() AND is_identity = 'YES'")) {
    postgres.run_script(
        fmt::format("SELECT setval(pg_get_serial_sequence('{0}', 'id'), max(id)) FROM {0}", table));
  }
  return rows;
}

void export_grid(Database& postgres, const std::filesystem::path& file) {
  postgres.begin();
  Database sqlite(file, Mode::writer);
  migrate_sqlite(sqlite, known_format(postgres));
  sqlite.run_script("PRAGMA journal_mode = DELETE");  // So that the file stands alone.
  sqlite.begin();
  copy_tables(postgres, sqlite, tables_of(sqlite));
  sqlite.commit();
  postgres.roll_back();
}

}  // namespace traygrid::store
