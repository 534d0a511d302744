#include "master/store/postgres/values.hpp"

#include <libpq-fe.h>

#include <climits>
#include <cstdlib>

#include "master/store/connection.hpp"

namespace traygrid::store::postgres {
namespace {

constexpr Oid truth_type = 16;
constexpr Oid short_integer_type = 23;  // Of constants, such as 1.

template <typename Integer>
void append_big_endian(std::string& bytes, Integer number) {
  for (int shift = (sizeof number - 1) * CHAR_BIT; shift >= 0; shift -= CHAR_BIT)
    bytes += static_cast<char>(number >> shift);
}

}  // namespace

Parameter integer_parameter(std::optional<std::int64_t> number) {
  Parameter parameter{Type::integer};
  if (number) append_big_endian(parameter.value.emplace(), *number);
  return parameter;
}

// The head gives the dimensions, whether there may be nulls, the type, the length and the first index.
Parameter array_parameter(const std::vector<Parameters>& runs, std::size_t place) {
  const Type type = runs.front()[place].type;
  std::string bytes;
  for (const int word : {1, 1, static_cast<int>(type), static_cast<int>(runs.size()), 1})
    append_big_endian<std::int32_t>(bytes, word);
  for (const Parameters& run : runs) {
    const std::optional<std::string>& value = run[place].value;
    append_big_endian<std::int32_t>(bytes, value ? static_cast<std::int32_t>(value->size()) : -1);
    if (value) bytes += *value;
  }
  return {type == Type::integer ? Type::integer_array : Type::bytes_array, std::move(bytes)};
}

Answer::Answer(pg_result* result) : result_(result, PQclear) {}

int Answer::rows() const { return PQntuples(result_.get()); }

bool Answer::is_null(int row, int column) const { return PQgetisnull(result_.get(), row, column) == 1; }

std::int64_t Answer::integer(int row, int column) const {
  const Oid type = PQftype(result_.get(), column);
  if (type != static_cast<Oid>(Type::integer) && type != short_integer_type && type != truth_type)
    throw Failure(fmt::format("its column '{}' holds no integers", PQfname(result_.get(), column)));
  std::uint64_t number = 0;
  for (const char byte : bytes(row, column)) number = number << CHAR_BIT | static_cast<unsigned char>(byte);
  return type == short_integer_type ? static_cast<std::int32_t>(number) : static_cast<std::int64_t>(number);
}

std::string_view Answer::bytes(int row, int column) const {
  return {PQgetvalue(result_.get(), row, column),
          static_cast<std::size_t>(PQgetlength(result_.get(), row, column))};
}

std::int64_t Answer::changed_rows() const {
  if (!result_ || std::string_view(PQcmdStatus(result_.get())).starts_with("SELECT")) return 0;
  return std::strtoll(PQcmdTuples(result_.get()), nullptr, 10);
}

}  // namespace traygrid::store::postgres
