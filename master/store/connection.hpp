// What `Database` asks of an engine. SQLite and PostgreSQL each implement it.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>

#include "common/base/error.hpp"

namespace traygrid::store {

// The database could not do as asked, so the open transaction must be given up.
class Failure : public Error {
 public:
  explicit Failure(std::string_view cause)
      : Error(Kind::unavailable, fmt::format("the master's database failed: {}", cause)) {}
};

// A commit went unanswered, so its transaction may be durable or not. The next one sees which.
class InDoubt : public Failure {
 public:
  using Failure::Failure;
};

// SQLite's file is damaged. What does not touch the damaged pages goes on working.
class Corruption : public Failure {
 public:
  Corruption()
      : Failure(
            "its file is damaged; the admin can see what is lost with 'traygrid-master check', and go back "
            "to a "
            "backup with 'traygrid-master restore'") {}
};

// SQLite's file, or else PostgreSQL's URL.
struct Address {
  std::filesystem::path file;
  std::string url;       // It may hold a password.
  std::string term;      // A master's name for one spell as the active one. See mastership.hpp.
  std::stop_token stop;  // Ends all waiting for the server.
  // Set once a connection to any copy of this address has met Corruption.
  std::shared_ptr<std::atomic<bool>> is_corrupt = std::make_shared<std::atomic<bool>>();

  bool is_postgres() const { return !url.empty(); }
};

enum class Mode {
  writer,
  reader,
  sentinel,  // For masters that watch each other: it gives up soon, and works without a term in office.
};

// The one row that a statement changes, and how.
struct Target {
  enum class Effect { sets, adds };

  std::string_view table;
  std::array<std::int64_t, 3> key{};
  Effect effect = Effect::sets;  // With `sets`, a later run of the statement makes this one needless.
};

// Parameters are bound in order, and columns count from 0.
class Statement {
 public:
  virtual ~Statement() = default;

  virtual void bind_integer(std::optional<std::int64_t> number) = 0;
  virtual void bind_text(std::optional<std::string_view> text) = 0;

  // The ways to run it, as `Database` describes them. An engine without round trips needs just the first.
  virtual bool next() = 0;
  virtual void run() { next(); }
  virtual void run_in_bulk(const Target& /*target*/) { next(); }
  virtual void recall() {}  // Comes before the first `next`.

  virtual bool is_null(int column) = 0;
  virtual std::int64_t integer(int column) = 0;
  virtual std::string_view text(int column) = 0;

  virtual void reset() noexcept = 0;
};

class Connection {
 public:
  virtual ~Connection() = default;

  virtual std::unique_ptr<Statement> prepare(std::string_view sql) = 0;
  virtual void run_script(const std::string& sql) = 0;
  virtual std::int64_t changed_rows() = 0;
  virtual std::int64_t all_changed_rows() const = 0;

  virtual void begin() = 0;
  virtual void commit() = 0;
  virtual void roll_back() noexcept = 0;
  virtual bool empty_log() { return true; }
  virtual void compact_if_small() {}
};

std::unique_ptr<Connection> open_sqlite(const Address& address, Mode mode);
// Connects at the first use, and again after any failure.
std::unique_ptr<Connection> open_postgres(const Address& address, Mode mode);

}  // namespace traygrid::store
