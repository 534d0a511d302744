// What goes to PostgreSQL and comes back, in its binary forms.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

struct pg_result;

namespace traygrid::store::postgres {

// The server's own numbers. Text is kept as bytes, so that it is stored and ordered just as in SQLite.
enum class Type : unsigned { bytes = 17, integer = 20, bytes_array = 1001, integer_array = 1016 };

struct Parameter {
  Type type = Type::bytes;
  std::optional<std::string> value;
};
using Parameters = std::vector<Parameter>;

Parameter integer_parameter(std::optional<std::int64_t> number);
// The values at one place of many runs.
Parameter array_parameter(const std::vector<Parameters>& runs, std::size_t place);

class Answer {
 public:
  Answer() = default;
  explicit Answer(pg_result* result);

  int rows() const;
  bool is_null(int row, int column) const;
  std::int64_t integer(int row, int column) const;
  std::string_view bytes(int row, int column) const;
  std::int64_t changed_rows() const;

 private:
  friend class Wire;
  std::shared_ptr<pg_result> result_;
};

}  // namespace traygrid::store::postgres
