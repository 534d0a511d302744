#include "common/base/table.hpp"

#include <algorithm>
#include <set>

#include "common/base/decimal_commas.hpp"
#include "common/base/error.hpp"
#include "common/base/records.hpp"
#include "common/base/table_header.hpp"
#include "common/base/text.hpp"

namespace traygrid {
namespace {

constexpr std::size_t max_rows = 10'000'000;
constexpr std::size_t max_cells = 50'000'000;
constexpr std::size_t max_columns = 1000;

Error past_limit(std::string_view file_name, std::size_t limit, std::string_view unit) {
  return too_large("{} is past a table's limit of {} {}: split it into several jobs", file_name, limit, unit);
}

// Collects the records below the header.
class TableBuilder {
 public:
  TableBuilder(Record header, std::string_view file_name)
      : header_(std::move(header)), file_name_(file_name) {
    check_quotes(header_);
    std::set<std::string> seen;
    for (std::size_t place = 0; place < header_.cells.size(); ++place) {
      const std::string& name = header_.cells[place];
      if (name.empty()) continue;
      if (!seen.insert(name).second) {
        throw bad_input("{} line {}: two columns are named '{}': rename one", file_name_, header_.line,
                        excerpt(name));
      }
      table_.columns.push_back(name);
      needed_cells_ = place + 1;
    }
    if (table_.columns.size() > max_columns) throw past_limit(file_name_, max_columns, "columns");
  }

  void add(Record record) {
    if (is_comment(record) || repeats_header(record)) return;
    check_quotes(record);
    check_cells(record);
    if (table_.rows.size() == max_rows) throw past_limit(file_name_, max_rows, "rows");
    if (table_.rows.size() * table_.columns.size() >= max_cells)
      throw past_limit(file_name_, max_cells, "cells");
    if (record.starts_with_hash()) note_hash_row(record);

    std::vector<std::string> row;
    row.reserve(table_.columns.size());
    for (std::size_t place = 0; place < needed_cells_; ++place) {
      if (is_named(place)) row.push_back(std::move(record.cells[place]));
    }
    if (std::ranges::all_of(row, &std::string::empty)) return;
    commas_.note(row, record.line);
    table_.rows.begin_row();
    for (const std::string& cell : row) table_.rows.add_cell(cell);
  }

  Table finish(DecimalComma decimal_comma) && {
    if (table_.rows.empty()) {
      throw bad_input("{} has no rows below its header on line {}: add one for each pack", file_name_,
                      header_.line);
    }
    // Where every row starts with "#", as colours do, none can be meant as a comment.
    if (hash_rows_ > 0 && hash_rows_ < table_.rows.size()) {
      throw bad_input(
          "{} line {}: '{}' could be a row or a comment: put its first cell in quotes, or a space after the "
          "#",
          file_name_, first_hash_row_.line, excerpt(first_hash_row_.text));
    }
    commas_.apply(decimal_comma, table_, file_name_);
    return std::move(table_);
  }

 private:
  bool is_named(std::size_t place) const { return place < needed_cells_ && !header_.cells[place].empty(); }

  bool is_comment(const Record& record) const {
    if (!record.starts_with_hash()) return false;
    return record.text == "#" || record.text.starts_with("# ") || record.text.starts_with("##") ||
           record.cells.size() < needed_cells_;
  }

  // As happens when files are joined end to end.
  bool repeats_header(const Record& record) const {
    return needed_cells_ > 1 && record.cells == header_.cells;
  }

  void note_hash_row(const Record& record) {
    if (hash_rows_++ == 0) first_hash_row_ = record;
  }

  void check_quotes(const Record& record) const {
    if (!record.bad_quotes) return;
    throw bad_input(
        "{} line {}: a quote opens a cell in '{}', but none closes it: put the whole cell in quotes, and "
        "double those inside it",
        file_name_, record.line, excerpt(record.text));
  }

  void check_cells(const Record& record) const {
    if (record.cells.size() < needed_cells_) {
      throw bad_input(
          "{} line {}: '{}' has {} of the {} cells that the header on line {} has: add the others, even if "
          "empty, or start the line with '# ' to skip it",
          file_name_, record.line, excerpt(record.text), record.cells.size(), needed_cells_, header_.line);
    }
    // From 1: pandas and R put row numbers in a first column that has no name.
    for (std::size_t place = 1; place < record.cells.size(); ++place) {
      if (is_named(place) || record.cells[place].empty()) continue;
      throw bad_input(
          "{} line {}: '{}' stands in column {}, which the header on line {} does not name: name that "
          "column, "
          "or put quotes around cells that hold the delimiter",
          file_name_, record.line, excerpt(record.cells[place]), place + 1, header_.line);
    }
  }

  Record header_;
  std::string_view file_name_;
  std::size_t needed_cells_ = 0;  // Up to the last column that has a name.
  std::size_t hash_rows_ = 0;
  Record first_hash_row_;
  DecimalCommas commas_;
  Table table_;
};

std::string from_encoding(std::string_view bytes, std::string_view file_name, const std::string& encoding) {
  constexpr std::string_view byte_order_mark = "\uFEFF";
  std::optional<std::string> text;
  try {
    text = to_utf8(bytes, encoding.c_str());
  } catch (const Error&) {
    throw bad_input(
        "this system knows no encoding '{}': give a name such as windows-1250, or save {} as UTF-8", encoding,
        file_name);
  }
  if (!text || (bytes.starts_with(byte_order_mark) && !text->starts_with(byte_order_mark)))
    throw bad_input("{} is not text in {}: name the encoding that it was saved in", file_name, encoding);
  return std::move(*text);
}

}  // namespace

Table parse_table(std::string_view bytes, std::string_view file_name,
                  const std::vector<std::string>& used_columns, const TableOptions& options) {
  if (bytes.size() > max_table_bytes) throw past_limit(file_name, max_table_bytes >> 20, "MiB");
  const std::string text =
      options.encoding.empty()
          ? decode_text(bytes, file_name,
                        "save it so, or name its own with --encoding, such as windows-1252 or utf-16")
          : decode_text(from_encoding(bytes, file_name, options.encoding), file_name);
  const TableHeader header = find_table_header(text, file_name, used_columns);
  TableBuilder builder(header.record, file_name);
  RecordReader reader(text, header.delimiter);
  while (std::optional<Record> record = reader.next()) {
    if (record->line > header.record.line) builder.add(std::move(*record));
  }
  return std::move(builder).finish(options.decimal_comma);
}

}  // namespace traygrid
