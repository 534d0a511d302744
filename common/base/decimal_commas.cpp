#include "common/base/decimal_commas.hpp"

#include <algorithm>
#include <array>

#include "common/base/error.hpp"
#include "common/base/text.hpp"

namespace traygrid {
namespace {

constexpr std::string_view digits = "0123456789";
// What may stand between thousands. Spreadsheets use spaces that do not break.
constexpr std::array<std::string_view, 5> group_marks{".", " ", "'", "\u00A0", "\u202F"};

// Whether `text` is a whole number with `mark` between its thousands, such as -12.345.678.
bool is_grouped(std::string_view text, std::string_view mark) {
  if (text.starts_with('-') || text.starts_with('+')) text.remove_prefix(1);
  const std::size_t leading = text.find_first_not_of(digits);
  if (leading == 0 || leading > 3 || text.starts_with('0')) return false;
  for (text.remove_prefix(leading); text.starts_with(mark); text.remove_prefix(3)) {
    text.remove_prefix(mark.size());
    if (std::min(text.find_first_not_of(digits), text.size()) != 3) return false;
  }
  return text.empty();
}

// With a point, and nothing between its thousands. Nothing unless the cell is a number with a decimal comma.
std::optional<std::string> with_point(std::string_view cell) {
  const auto comma = cell.find(',');
  if (comma == std::string_view::npos) return std::nullopt;
  cell = trim(cell);
  std::string whole(cell.substr(0, cell.find(',')));
  const std::string_view decimals = cell.substr(whole.size() + 1);
  for (const std::string_view mark : group_marks) {
    if (is_grouped(whole, mark)) whole = replace_all(whole, mark, "");
  }
  std::string number = whole + '.' + std::string(decimals);
  const bool has_decimals = decimals.find_first_of(digits) == 0;
  return has_decimals && parse_decimal(number) ? std::optional(std::move(number)) : std::nullopt;
}

// Such as 1,2,3 or x,y. A comma that a space follows may be that of a remark among numbers.
bool is_list(std::string_view cell) {
  const auto comma = cell.find(',');
  if (comma == std::string_view::npos || cell.find(' ') != std::string_view::npos) return false;
  return comma != cell.rfind(',') ||
         (comma > 0 && std::isalpha(static_cast<unsigned char>(cell[comma - 1])) != 0);
}

}  // namespace

void DecimalCommas::note(const std::vector<std::string>& row, int line) {
  columns_.resize(row.size());
  for (std::size_t i = 0; i < row.size(); ++i) {
    Column& column = columns_[i];
    if (column.first_with_comma.line == 0 && with_point(row[i])) column.first_with_comma = {line, row[i]};
    if (column.first_thousands.line == 0 && is_grouped(row[i], ".")) column.first_thousands = {line, row[i]};
    column.has_list = column.has_list || is_list(row[i]);
  }
}

void DecimalCommas::apply(DecimalComma choice, Table& table, std::string_view file_name) const {
  if (choice == DecimalComma::keep || std::ranges::none_of(columns_, &Column::has_decimal_commas)) return;
  for (std::size_t i = 0; i < columns_.size(); ++i) {
    if (!columns_[i].has_decimal_commas()) continue;
    const Cell& cell = columns_[i].first_with_comma;
    if (choice == DecimalComma::refuse) {
      throw bad_input(
          "{} line {}: '{}' in column '{}' may have a decimal comma, which most programs misread: give "
          "--decimal-comma convert to pass it as {}, or --decimal-comma keep to pass it as it is",
          file_name, cell.line, excerpt(cell.text), excerpt(table.columns[i]),
          excerpt(*with_point(cell.text)));
    }
    if (const Cell& unclear = columns_[i].first_thousands; unclear.line > 0) {
      throw bad_input(
          "{} line {}: among the decimal commas of column '{}', the point in '{}' could mark thousands or "
          "decimals: write it with a comma, or without the point",
          file_name, unclear.line, excerpt(table.columns[i]), excerpt(unclear.text));
    }
  }
  TableRows converted;
  for (std::size_t row = 0; row < table.rows.size(); ++row) {
    converted.begin_row();
    auto column = columns_.begin();
    for (const std::string& cell : table.rows[row])
      converted.add_cell((column++)->has_decimal_commas() ? with_point(cell).value_or(cell) : cell);
  }
  table.rows = std::move(converted);
}

}  // namespace traygrid
