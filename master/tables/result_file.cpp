#include "master/tables/result_file.hpp"

#include <algorithm>

#include "common/base/error.hpp"
#include "common/base/records.hpp"
#include "common/base/table.hpp"
#include "common/base/text.hpp"

namespace traygrid {
namespace {

constexpr std::size_t max_rows = 100'000;
constexpr std::size_t max_columns = 1000;
constexpr std::size_t max_bytes = 32 << 20;
constexpr std::size_t bytes_per_cell = 32;  // Beside its name and its text.

bool is_number(const std::string& cell) {
  const std::string word = lower_case(cell);
  return parse_decimal(cell) || word == "nan" || word == "-nan" || word == "inf" || word == "-inf";
}

// Windows PowerShell's `>` writes UTF-16, with a mark that leaves no doubt.
std::string text_of(std::string_view bytes, const std::string& name) {
  const bool is_wide = bytes.starts_with("\xff\xfe") || bytes.starts_with("\xfe\xff");
  const std::optional<std::string> converted = is_wide ? to_utf8(bytes, "UTF-16") : std::nullopt;
  std::string text = decode_text(converted ? *converted : bytes, name, "have the command write UTF-8");
  text.erase(text.find_last_not_of(" \t\n") + 1);
  return text.erase(0, text.find_first_not_of('\n'));
}

// With semicolons between the cells, a comma can only mark decimals. The last line tells, as the first may be
// a title.
bool has_decimal_commas(std::string_view text) {
  const auto last = RecordReader(text.substr(text.rfind('\n') + 1), ';').next();
  const auto has_stray_quote = [](const std::string& cell) { return cell.find('"') != std::string::npos; };
  return last && last->cells.size() > 1 && std::ranges::none_of(last->cells, has_stray_quote);
}

void add_numbers(FileRows& rows, const std::vector<std::string>& cells, const std::vector<std::string>& names,
                 const std::string& stem) {
  rows.begin_row();
  for (std::size_t i = 0; i < cells.size(); ++i) {
    const std::string unnamed = cells.size() == 1 ? stem : fmt::format("{}.{}", stem, i + 1);
    rows.add_cell(names.empty() ? unnamed : names[i], replace_all(cells[i], ",", "."));
  }
}

// These are rows of numbers, as NumPy and most simulations write them, under a header or under none.
std::optional<FileRows> read_numbers(std::string_view text, const std::string& stem) {
  FileRows rows;
  std::vector<std::string> names;
  RecordReader reader = RecordReader::of_numbers(text, has_decimal_commas(text));
  while (std::optional<Record> record = reader.next()) {
    std::vector<std::string>& cells = record->cells;
    if (record->starts_with_hash() && cells.front().erase(0, 1).empty()) cells.erase(cells.begin());
    if (record->starts_with_hash() || !std::ranges::all_of(cells, is_number)) {
      if (!record->starts_with_hash() && !rows.rows.empty()) return std::nullopt;
      if (rows.rows.empty()) names = std::move(cells);
      continue;
    }
    if (rows.rows.empty() && !names.empty() && names.size() != cells.size()) return std::nullopt;
    if (!rows.rows.empty() && rows.rows.front().size() != cells.size()) return std::nullopt;
    add_numbers(rows, cells, names, stem);
  }
  return rows.rows.empty() ? std::nullopt : std::optional(std::move(rows));
}

FileRows rows_of(const Table& table) {
  FileRows rows;
  for (std::size_t number = 0; number < table.rows.size(); ++number) {
    rows.begin_row();
    for (std::size_t i = 0; std::string & cell : table.rows[number])
      rows.add_cell(table.columns[i++], std::move(cell));
  }
  return rows;
}

bool begins_with_numbers(std::string_view text) {
  RecordReader reader = RecordReader::of_numbers(text, has_decimal_commas(text));
  std::optional<Record> record = reader.next();
  while (record && record->starts_with_hash()) record = reader.next();
  return record && std::ranges::all_of(record->cells, is_number);
}

FileRows read_table(std::string_view text, const std::string& name, const std::string& stem) {
  if (auto rows = begins_with_numbers(text) ? read_numbers(text, stem) : std::nullopt)
    return std::move(*rows);
  const Table table =
      parse_table(text, name, {},
                  {.decimal_comma = has_decimal_commas(text) ? DecimalComma::convert : DecimalComma::keep});
  if (table.columns.size() > 1) return rows_of(table);
  if (auto rows = read_numbers(text, stem); rows && rows->rows.front().size() > 1) return std::move(*rows);
  if (table.columns.front().find_first_of(" =:") != std::string::npos && !is_number(table.rows[0].front()))
    throw bad_input("{} is neither JSON nor a table with a header", name);
  return rows_of(table);
}

FileRows read_json(std::string_view text, const std::string& name, const std::string& stem) try {
  return read_json_rows(text, stem);
} catch (const Error& error) {
  throw bad_input("{}: {}", name, error.what());
}

}  // namespace

void FileRows::begin_row() {
  if (rows.size() == max_rows) throw bad_input("it has more than {} rows", max_rows);
  rows.emplace_back();
}

void FileRows::add_cell(const std::string& name, std::string cell) {
  if (rows.back().size() == max_columns) throw bad_input("it has more than {} columns", max_columns);
  bytes_ += name.size() + cell.size() + bytes_per_cell;
  if (bytes_ > max_bytes) throw bad_input("it has too many cells");
  rows.back().emplace_back(name, std::move(cell));
}

FileRows read_result_file(std::string_view bytes, const std::string& name, const std::string& stem) {
  const std::string text = text_of(bytes, name);
  if (text.empty()) throw bad_input("{} is empty", name);
  const std::string_view last_line = trim(std::string_view(text).substr(text.rfind('\n') + 1));
  const std::string kind = lower_case(name.substr(name.rfind('.') + 1));
  const bool is_table = kind == "csv" || kind == "tsv";
  if (!is_table) {
    try {
      if (kind.starts_with("json") || trim(text).starts_with('{') || trim(text).starts_with('['))
        return read_json(text, name, stem);
    } catch (const Error&) {
      if (name != "stdout") throw;
    }
    // A program may chatter before it prints its result.
    if (last_line.starts_with('{')) return read_json(last_line, name, stem);
  }
  if (text.find('\n') != std::string::npos || begins_with_numbers(text)) return read_table(text, name, stem);
  FileRows line;
  if (is_table) return line;  // It has only a header.
  line.begin_row();
  line.add_cell(stem, std::string(last_line));
  return line;
}

}  // namespace traygrid
