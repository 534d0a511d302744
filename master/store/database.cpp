#include "master/store/database.hpp"

#include <sqlite3.h>

namespace traygrid::store {

Rows::Rows(sqlite3_stmt* statement) : statement_(statement, sqlite3_reset) {}

bool Rows::next() {
  column_ = 0;
  const int status = sqlite3_step(statement_.get());
  check(status == SQLITE_ROW || status == SQLITE_DONE ? SQLITE_OK : status);
  return status == SQLITE_ROW;
}

void Rows::bind_text(std::string_view text) {
  const char* bytes = text.empty() ? "" : text.data();  // A null pointer would bind NULL.
  check(
      sqlite3_bind_text64(statement_.get(), ++parameter_, bytes, text.size(), SQLITE_TRANSIENT, SQLITE_UTF8));
}

void Rows::bind_integer(std::int64_t number) {
  check(sqlite3_bind_int64(statement_.get(), ++parameter_, number));
}

void Rows::bind_null() { check(sqlite3_bind_null(statement_.get(), ++parameter_)); }

std::string_view Rows::take_text() {
  const auto* text = reinterpret_cast<const char*>(sqlite3_column_text(statement_.get(), column_));
  return {text, static_cast<std::size_t>(sqlite3_column_bytes(statement_.get(), column_++))};
}

std::int64_t Rows::take_integer() { return sqlite3_column_int64(statement_.get(), column_++); }

bool Rows::skip_null() {
  if (sqlite3_column_type(statement_.get(), column_) != SQLITE_NULL) return false;
  ++column_;
  return true;
}

void Rows::check(int status) const {
  if (status != SQLITE_OK) throw Failure(sqlite3_errmsg(sqlite3_db_handle(statement_.get())));
}

// Readers are opened read-only so that they never checkpoint: before SQLite 3.51.3, two connections that do
// can corrupt a WAL database.
Database::Database(const std::filesystem::path& file, Mode mode) : connection_(nullptr, sqlite3_close) {
  // Counting its memory would cost SQLite a lock for each allocation.
  [[maybe_unused]] static const int configured = sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
  constexpr int busy_timeout_ms = 5000;
  const int access = mode == Mode::writer ? SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE : SQLITE_OPEN_READONLY;
  sqlite3* opened = nullptr;
  const int status = sqlite3_open_v2(file.c_str(), &opened, access | SQLITE_OPEN_NOMUTEX, nullptr);
  connection_.reset(opened);
  if (status != SQLITE_OK)
    throw Failure(fmt::format("cannot open {}: {}", file.string(), sqlite3_errstr(status)));
  sqlite3_busy_timeout(opened, busy_timeout_ms);
  if (mode == Mode::writer) {
    run_script(
        "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON;"
        "PRAGMA temp_store = MEMORY; PRAGMA journal_size_limit = 16777216");
  }
}

void Database::run_script(const std::string& sql) {
  if (sqlite3_exec(connection_.get(), sql.c_str(), nullptr, nullptr, nullptr) != SQLITE_OK) {
    throw Failure(sqlite3_errmsg(connection_.get()));
  }
}

std::int64_t Database::last_inserted_id() const { return sqlite3_last_insert_rowid(connection_.get()); }

int Database::changed_rows() const { return sqlite3_changes(connection_.get()); }

std::int64_t Database::all_changed_rows() const { return sqlite3_total_changes64(connection_.get()); }

void Database::roll_back() noexcept {
  if (sqlite3_get_autocommit(connection_.get()) == 0)
    sqlite3_exec(connection_.get(), "ROLLBACK", nullptr, nullptr, nullptr);
}

sqlite3_stmt* Database::prepare(const char* sql) {
  if (const auto found = statements_.find(sql); found != statements_.end()) return found->second.get();
  sqlite3_stmt* statement = nullptr;
  if (sqlite3_prepare_v3(connection_.get(), sql, -1, SQLITE_PREPARE_PERSISTENT, &statement, nullptr) !=
      SQLITE_OK) {
    throw Failure(sqlite3_errmsg(connection_.get()));
  }
  statements_.try_emplace(sql, statement, sqlite3_finalize);
  return statement;
}

}  // namespace traygrid::store
