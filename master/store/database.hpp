// A thin, typed layer over one SQLite connection. One thread at a time may use it.
#pragma once

#include <concepts>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "common/base/error.hpp"
#include "common/protocol/json.hpp"

struct sqlite3;
struct sqlite3_stmt;

namespace traygrid::store {

// The database could not do as asked, so the open transaction must be given up.
class Failure : public Error {
 public:
  explicit Failure(std::string_view cause)
      : Error(Kind::unavailable, fmt::format("the master's database failed: {}", cause)) {}
};

// A statement under way. Its columns are read in order, so that a struct can be filled in the order of the
// SELECT.
class Rows {
 public:
  explicit Rows(sqlite3_stmt* statement);

  // Steps to the next row, if there is one.
  bool next();

  template <typename T>
  T take() {
    T value{};
    read(value);
    return value;
  }

  template <typename... Ts>
  void into(Ts&... values) {
    (read(values), ...);
  }

 private:
  friend class Database;

  // Enums are stored by name, and structs and containers as JSON.
  template <typename T>
  void bind(const T& value) {
    if constexpr (std::convertible_to<T, std::string_view>) {
      bind_text(value);
    } else if constexpr (std::integral<T>) {
      bind_integer(static_cast<std::int64_t>(value));
    } else if constexpr (DescribedEnum<T>) {
      bind_text(name_of(value));
    } else {
      bind_text(to_json(value));
    }
  }
  template <typename Tag>
  void bind(Id<Tag> id) {
    bind_integer(id.value);
  }
  template <typename T>
  void bind(const std::optional<T>& value) {
    value ? bind(*value) : bind_null();
  }
  void bind(std::chrono::milliseconds time) { bind_integer(time.count()); }
  void bind(const IndexSet& indices) { bind_text(indices.text()); }
  void bind(const PackId& pack) {  // Fills three places.
    bind(pack.job);
    bind(pack.round);
    bind(pack.index);
  }

  template <typename T>
  void read(T& value) {
    if constexpr (std::same_as<T, std::string>) {
      value = take_text();
    } else if constexpr (std::integral<T>) {
      value = static_cast<T>(take_integer());
    } else if constexpr (DescribedEnum<T>) {
      value = enum_named<T>(take_text()).value();
    } else {
      value = from_json<T>(take_text());
    }
  }
  template <typename Tag>
  void read(Id<Tag>& id) {
    read(id.value);
  }
  template <typename T>
  void read(std::optional<T>& value) {
    if (!skip_null()) read(value.emplace());
  }
  void read(std::chrono::milliseconds& time) { time = std::chrono::milliseconds(take_integer()); }
  void read(IndexSet& indices) { indices = IndexSet::parse(take_text()); }
  void read(PackId& pack) { into(pack.job, pack.round, pack.index); }

  void bind_text(std::string_view text);
  void bind_integer(std::int64_t number);
  void bind_null();
  std::string_view take_text();
  std::int64_t take_integer();
  bool skip_null();
  void check(int status) const;

  std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)>
      statement_;  // Reset, not freed: the Database keeps it.
  int parameter_ = 0;
  int column_ = 0;
};

class Database {
 public:
  enum class Mode { writer, reader };

  Database(const std::filesystem::path& file, Mode mode);

  // `sql` is a string constant. Its statement is prepared once, and cannot run twice at the same time.
  template <typename... Args>
  Rows query(const char* sql, const Args&... args) {
    Rows rows(prepare(sql));
    (rows.bind(args), ...);
    return rows;
  }

  template <typename... Args>
  void run(const char* sql, const Args&... args) {
    query(sql, args...).next();
  }

  // The first column of the first row.
  template <typename T, typename... Args>
  std::optional<T> one(const char* sql, const Args&... args) {
    Rows rows = query(sql, args...);
    return rows.next() ? rows.take<std::optional<T>>() : std::nullopt;
  }

  // The first column of each row.
  template <typename T, typename... Args>
  std::vector<T> all(const char* sql, const Args&... args) {
    std::vector<T> values;
    for (Rows rows = query(sql, args...); rows.next();) values.push_back(rows.take<T>());
    return values;
  }

  void run_script(const std::string& sql);
  std::int64_t last_inserted_id() const;
  int changed_rows() const;  // By the last statement.
  std::int64_t all_changed_rows() const;

  void begin() { run("BEGIN"); }
  void commit() { run("COMMIT"); }
  void roll_back() noexcept;

 private:
  sqlite3_stmt* prepare(const char* sql);

  std::unique_ptr<sqlite3, int (*)(sqlite3*)> connection_;
  std::unordered_map<const char*, std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)>> statements_;
};

}  // namespace traygrid::store
