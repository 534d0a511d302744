#include "common/base/table_warning.hpp"

#include <fmt/core.h>

#include "common/base/text.hpp"

namespace traygrid {

std::optional<std::string> decimal_comma_warning(const Table& table) {
  struct Column {
    bool numeric = true;
    std::string example;  // The first cell with a comma.
  };
  std::vector<Column> columns(table.columns.size());
  for (std::size_t row = 0; row < table.rows.size(); ++row) {
    auto column = columns.begin();
    for (const std::string& cell : table.rows[row]) {
      column->numeric = column->numeric && (cell.empty() || parse_decimal(cell));
      if (column->example.empty() && cell.find(',') != std::string::npos) column->example = cell;
      ++column;
    }
  }
  for (std::size_t i = 0; i < columns.size(); ++i) {
    if (!columns[i].numeric || columns[i].example.empty()) continue;
    return fmt::format(
        "column '{}' has numbers such as {}, which the command gets with their comma: if it expects a "
        "decimal point, save the table with points",
        table.columns[i], columns[i].example);
  }
  return std::nullopt;
}

}  // namespace traygrid
