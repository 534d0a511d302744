// A thin, typed layer over one connection to SQLite or PostgreSQL. One thread at a time may use it.
//
// Statements are written once, in the SQL that both share. Parameters are ? or ?N, a truth is stored as 0 or
// 1, and SQLite's hints INDEXED BY and CROSS JOIN are allowed. PostgreSQL sends all of a query's rows at
// once, so each query needs a bound of its own.
#pragma once

#include <concepts>
#include <map>
#include <unordered_map>
#include <vector>

#include "common/protocol/json.hpp"
#include "master/store/connection.hpp"

namespace traygrid::store {

// Reads seconds since 1970, or NULL, as a time in the form of RFC 3339.
template <typename Text>
struct Timestamp {
  Text& text;
};
std::string format_timestamp(std::int64_t seconds);

// A statement under way. Its columns are read in order, so that a struct can be filled in the order of the
// SELECT.
class Rows {
 public:
  explicit Rows(Statement& statement) : statement_(&statement) {}

  // Steps to the next row, if there is one.
  bool next() {
    column_ = 0;
    return statement_->next();
  }

  template <typename T>
  T take() {
    T value{};
    read(value);
    return value;
  }

  template <typename... Ts>
  void into(Ts&&... values) {
    (read(values), ...);
  }

  // These three fill a struct from each row, one column into each of the members that they are given.
  template <typename T, typename... Members>
  std::optional<T> first(Members T::*... members) {
    std::optional<T> row;
    if (next()) fill(row.emplace(), members...);
    return row;
  }
  template <typename T, typename... Members>
  std::vector<T> all(Members T::*... members) {
    std::vector<T> rows;
    while (next()) fill(rows.emplace_back(), members...);
    return rows;
  }
  // The key is in a further column, which comes first.
  template <typename Key, typename T, typename... Members>
  std::map<Key, T> by_key(Members T::*... members) {
    std::map<Key, T> rows;
    while (next()) fill(rows[take<Key>()], members...);
    return rows;
  }

 private:
  friend class Database;

  struct Reset {  // Not freed: the Database keeps it.
    void operator()(Statement* statement) const { statement->reset(); }
  };

  template <typename T>
  static constexpr bool is_integer =
      std::integral<T> || std::same_as<T, std::chrono::milliseconds> || std::same_as<T, JobId> ||
      std::same_as<T, WorkerId> || std::same_as<T, AttemptId>;

  // Enums are stored by name, and structs and containers as JSON.
  template <typename T>
  void bind(const T& value) {
    if constexpr (std::convertible_to<T, std::string_view>) {
      statement_->bind_text(std::string_view(value));
    } else if constexpr (std::integral<T>) {
      statement_->bind_integer(static_cast<std::int64_t>(value));
    } else if constexpr (DescribedEnum<T>) {
      statement_->bind_text(name_of(value));
    } else {
      statement_->bind_text(to_json(value));
    }
  }
  template <typename Tag>
  void bind(Id<Tag> id) {
    bind(id.value);
  }
  template <typename T>
  void bind(const std::optional<T>& value) {
    if (value) return bind(*value);
    is_integer<T> ? statement_->bind_integer(std::nullopt) : statement_->bind_text(std::nullopt);
  }
  void bind(std::chrono::milliseconds time) { bind(time.count()); }
  void bind(const IndexSet& indices) { bind(indices.text()); }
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
    statement_->is_null(column_) ? void(++column_) : read(value.emplace());
  }
  template <typename Text>
  void read(Timestamp<Text>& time) {
    if (const auto seconds = take<std::optional<std::int64_t>>()) time.text = format_timestamp(*seconds);
  }
  template <typename First, typename Second>
  void read(std::pair<First, Second>& pair) {
    into(pair.first, pair.second);
  }
  void read(std::chrono::milliseconds& time) { time = std::chrono::milliseconds(take_integer()); }
  void read(IndexSet& indices) { indices = IndexSet::parse(take_text()); }
  void read(PackId& pack) { into(pack.job, pack.round, pack.index); }

  void fill(auto& row, auto... members) { into(row.*members...); }
  std::string_view take_text() { return statement_->text(column_++); }
  std::int64_t take_integer() { return statement_->integer(column_++); }

  std::unique_ptr<Statement, Reset> statement_;
  int column_ = 0;
};

class Database {
 public:
  using Mode = store::Mode;

  Database(const Address& address, Mode mode);
  Database(const std::filesystem::path& file, Mode mode) : Database(Address{file}, mode) {}

  bool is_postgres() const { return is_postgres_; }

  // `sql` is a string constant. Its statement is prepared once, and cannot run twice at the same time.
  template <typename... Args>
  Rows query(const char* sql, const Args&... args) {
    Rows rows(statement_of(sql));
    (rows.bind(args), ...);
    return rows;
  }

  // Within a transaction it need not wait for the server, so any later call may throw its Failure.
  template <typename... Args>
  void run(const char* sql, const Args&... args) {
    query(sql, args...).statement_->run();
  }

  // Like `run`, for what each pack writes: until another kind of call, runs may be gathered, and each
  // statement sent once for all its rows. Only runs with one target keep their order. The statement is an
  // INSERT with a plain list of VALUES, or an UPDATE or DELETE whose first WHERE is its own.
  template <typename... Args>
  void run_in_bulk(const Target& target, const char* sql, const Args&... args) {
    query(sql, args...).statement_->run_in_bulk(target);
  }

  // Like `query`, for tables that are never written in bulk. It leaves such runs gathering, and may repeat an
  // answer from this transaction if nothing else has been written since.
  template <typename... Args>
  Rows recall(const char* sql, const Args&... args) {
    Rows rows = query(sql, args...);
    rows.statement_->recall();
    return rows;
  }

  bool has_rows(const char* sql, const auto&... args) { return query(sql, args...).next(); }

  // The first column of the first row, or the first two if T is a pair.
  template <typename T, typename... Args>
  std::optional<T> one(const char* sql, const Args&... args) {
    Rows rows = query(sql, args...);
    return rows.next() ? rows.take<std::optional<T>>() : std::nullopt;
  }

  // The same of each row.
  template <typename T, typename... Args>
  std::vector<T> all(const char* sql, const Args&... args) {
    std::vector<T> values;
    for (Rows rows = query(sql, args...); rows.next();) values.push_back(rows.take<T>());
    return values;
  }

  // For SQL that is put together as the program runs.
  std::unique_ptr<Statement> prepare(std::string_view sql) { return connection_->prepare(sql); }
  void run_script(const std::string& sql) { connection_->run_script(sql); }

  std::int64_t changed_rows() { return connection_->changed_rows(); }  // By the last `run`.
  // Up to date between transactions.
  std::int64_t all_changed_rows() const { return connection_->all_changed_rows(); }

  void begin() { connection_->begin(); }
  void commit() { connection_->commit(); }  // May throw InDoubt.
  void roll_back() noexcept { connection_->roll_back(); }

  // These two are for SQLite, between transactions. The first is false if a reader still needs the old pages.
  bool empty_log() { return connection_->empty_log(); }
  // A deleted row is overwritten, but a page that it was once moved from may still hold a copy until this.
  void compact_if_small() { connection_->compact_if_small(); }

 private:
  Statement& statement_of(const char* sql);

  bool is_postgres_;
  std::unique_ptr<Connection> connection_;
  std::unordered_map<const char*, std::unique_ptr<Statement>> statements_;
};

}  // namespace traygrid::store
