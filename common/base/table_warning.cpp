#include "common/base/table_warning.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "common/base/text.hpp"

namespace traygrid {

std::optional<std::string> decimal_comma_warning(const Table& table) {
  for (std::size_t column = 0; column < table.columns.size(); ++column) {
    const auto has_comma = [&](const auto& row) { return row[column].find(',') != std::string::npos; };
    const auto is_numeric = [&](const auto& row) {
      return row[column].empty() || parse_decimal(row[column]);
    };
    const auto example = std::ranges::find_if(table.rows, has_comma);
    if (example == table.rows.end() || !std::ranges::all_of(table.rows, is_numeric)) continue;
    return fmt::format(
        "column '{}' has numbers such as {}, which the command gets with their comma: if it expects a "
        "decimal "
        "point, save the table with points",
        table.columns[column], (*example)[column]);
  }
  return std::nullopt;
}

}  // namespace traygrid
