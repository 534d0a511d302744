#include <sqlite3.h>

#include "common/os/disk.hpp"
#include "master/store/connection.hpp"

namespace traygrid::store {
namespace {

constexpr int busy_timeout_ms = 5000;

[[noreturn]] void fail(sqlite3* connection, std::atomic<bool>& is_corrupt) {
  const int status = sqlite3_errcode(connection);
  if (status != SQLITE_CORRUPT && status != SQLITE_NOTADB) throw Failure(sqlite3_errmsg(connection));
  is_corrupt = true;
  throw Corruption();
}

class SqliteStatement final : public Statement {
 public:
  SqliteStatement(sqlite3* connection, std::atomic<bool>& is_corrupt, std::string_view sql)
      : connection_(connection), is_corrupt_(is_corrupt) {
    sqlite3_stmt* prepared = nullptr;
    check(sqlite3_prepare_v3(connection, sql.data(), static_cast<int>(sql.size()), SQLITE_PREPARE_PERSISTENT,
                             &prepared, nullptr));
    statement_.reset(prepared);
  }

  void bind_integer(std::optional<std::int64_t> number) override {
    number ? check(sqlite3_bind_int64(statement_.get(), ++parameter_, *number)) : bind_null();
  }

  void bind_text(std::optional<std::string_view> text) override {
    if (!text) return bind_null();
    const char* bytes = text->empty() ? "" : text->data();  // A null pointer would bind NULL.
    check(sqlite3_bind_text64(statement_.get(), ++parameter_, bytes, text->size(), SQLITE_TRANSIENT,
                              SQLITE_UTF8));
  }

  bool next() override {
    const int status = sqlite3_step(statement_.get());
    check(status == SQLITE_ROW || status == SQLITE_DONE ? SQLITE_OK : status);
    return status == SQLITE_ROW;
  }

  bool is_null(int column) override { return sqlite3_column_type(statement_.get(), column) == SQLITE_NULL; }

  std::int64_t integer(int column) override { return sqlite3_column_int64(statement_.get(), column); }

  std::string_view text(int column) override {
    const auto* bytes = reinterpret_cast<const char*>(sqlite3_column_text(statement_.get(), column));
    return {bytes, static_cast<std::size_t>(sqlite3_column_bytes(statement_.get(), column))};
  }

  void reset() noexcept override {
    sqlite3_reset(statement_.get());
    parameter_ = 0;
  }

 private:
  void bind_null() { check(sqlite3_bind_null(statement_.get(), ++parameter_)); }

  void check(int status) const {
    if (status != SQLITE_OK) fail(connection_, is_corrupt_);
  }

  sqlite3* connection_;
  std::atomic<bool>& is_corrupt_;
  std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> statement_{nullptr, sqlite3_finalize};
  int parameter_ = 0;
};

class SqliteConnection final : public Connection {
 public:
  // Readers are opened read-only so that they never checkpoint: before SQLite 3.51.3, two connections that do
  // can corrupt a WAL database. But where there is no log, a read-only one would leave an empty log behind.
  SqliteConnection(const Address& address, Mode mode) : is_corrupt_(address.is_corrupt) {
    const std::filesystem::path& file = address.file;
    // Counting its memory would cost SQLite a lock for each allocation.
    [[maybe_unused]] static const int configured = sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
    const int reading =
        std::filesystem::exists(file.string() + "-wal") ? SQLITE_OPEN_READONLY : SQLITE_OPEN_READWRITE;
    const int access = mode == Mode::writer ? SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE : reading;
    sqlite3* opened = nullptr;
    const int status = sqlite3_open_v2(file.c_str(), &opened, access | SQLITE_OPEN_NOMUTEX, nullptr);
    connection_.reset(opened);
    if (status != SQLITE_OK)
      throw Failure(fmt::format("cannot open {}: {}", file.string(), sqlite3_errstr(status)));
    sqlite3_busy_timeout(opened, busy_timeout_ms);
    if (mode == Mode::writer) {
      run_script(files_must_last ? "PRAGMA synchronous = FULL" : "PRAGMA synchronous = OFF");
      run_script(
          "PRAGMA journal_mode = WAL; PRAGMA foreign_keys = ON;"
          "PRAGMA temp_store = MEMORY; PRAGMA journal_size_limit = 16777216; PRAGMA secure_delete = ON");
      // Each running job has pages that are written again and again. The cache is in KiB, and the log in
      // pages.
      run_script("PRAGMA cache_size = -16384; PRAGMA wal_autocheckpoint = 3500");
    }
    begin_ = prepare("BEGIN");
    commit_ = prepare("COMMIT");
  }

  std::unique_ptr<Statement> prepare(std::string_view sql) override {
    return std::make_unique<SqliteStatement>(connection_.get(), *is_corrupt_, sql);
  }

  void run_script(const std::string& sql) override {
    if (sqlite3_exec(connection_.get(), sql.c_str(), nullptr, nullptr, nullptr) != SQLITE_OK)
      fail(connection_.get(), *is_corrupt_);
  }

  std::int64_t changed_rows() override { return sqlite3_changes64(connection_.get()); }
  std::int64_t all_changed_rows() const override { return sqlite3_total_changes64(connection_.get()); }

  void begin() override { begin_->run(); }
  void commit() override { commit_->run(); }

  void roll_back() noexcept override {
    commit_->reset();
    if (sqlite3_get_autocommit(connection_.get()) == 0)
      sqlite3_exec(connection_.get(), "ROLLBACK", nullptr, nullptr, nullptr);
  }

  bool empty_log() override {
    constexpr int wait_for_readers_ms = 25;
    sqlite3_busy_timeout(connection_.get(), wait_for_readers_ms);
    const int status =
        sqlite3_wal_checkpoint_v2(connection_.get(), nullptr, SQLITE_CHECKPOINT_TRUNCATE, nullptr, nullptr);
    sqlite3_busy_timeout(connection_.get(), busy_timeout_ms);
    return status == SQLITE_OK;
  }

  // It is all or nothing, so a failure, as on a full disk, leaves the database as it was.
  void compact_if_small() override {
    constexpr std::uintmax_t small_bytes = 32 << 20;
    std::error_code unknown;
    if (std::filesystem::file_size(sqlite3_db_filename(connection_.get(), "main"), unknown) <= small_bytes)
      sqlite3_exec(connection_.get(), "VACUUM", nullptr, nullptr, nullptr);
  }

 private:
  std::shared_ptr<std::atomic<bool>> is_corrupt_;
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> connection_{nullptr, sqlite3_close};
  std::unique_ptr<Statement> begin_;
  std::unique_ptr<Statement> commit_;
};

}  // namespace

std::unique_ptr<Connection> open_sqlite(const Address& address, Mode mode) {
  return std::make_unique<SqliteConnection>(address, mode);
}

}  // namespace traygrid::store
