#include "master/store/postgres/dialect.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "common/base/text.hpp"

namespace traygrid::store::postgres {
namespace {

// As in SQLite, a bare ? is the parameter after the highest so far. No quoted text holds one.
std::string number_parameters(std::string_view sql, std::string_view prefix) {
  std::string text;
  int highest = 0;
  for (auto mark = sql.find('?'); mark != std::string_view::npos; mark = sql.find('?')) {
    const auto end = std::min(sql.find_first_not_of("0123456789", mark + 1), sql.size());
    const std::string digits(sql.substr(mark + 1, end - mark - 1));
    const int number = digits.empty() ? highest + 1 : std::stoi(digits);
    highest = std::max(highest, number);
    text += fmt::format("{}{}{}", sql.substr(0, mark), prefix, number);
    sql.remove_prefix(end);
  }
  return text.append(sql);
}

std::string rows_of_arrays(std::size_t parameters) {
  std::string arrays;
  for (std::size_t number = 1; number <= parameters; ++number)
    arrays += fmt::format("{}unnest(${}) AS p{}", number > 1 ? ", " : "", number, number);
  return fmt::format("(SELECT {}) AS bulk", arrays);
}

}  // namespace

std::string translate(std::string_view sql) {
  constexpr std::string_view hint = "INDEXED BY ";
  std::string text = replace_all(number_parameters(sql, "$"), "CROSS JOIN", "JOIN");
  if (const auto start = text.find(hint); start != std::string::npos)
    text.erase(start, text.find(' ', start + hint.size()) - start);
  return text;
}

std::string translate_for_bulk(std::string_view sql, std::size_t parameters) {
  constexpr std::string_view values = "VALUES (";
  std::string text = number_parameters(sql, "bulk.p");
  if (text.starts_with("INSERT")) {
    const auto start = text.find(values);
    text.replace(text.find(')', start), 1, " FROM " + rows_of_arrays(parameters));
    return text.replace(start, values.size(), "SELECT ");
  }
  const std::string source = (text.starts_with("DELETE") ? " USING " : " FROM ") + rows_of_arrays(parameters);
  return text.insert(std::min(text.find(" WHERE "), text.size()), source);
}

}  // namespace traygrid::store::postgres
