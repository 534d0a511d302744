#include "common/base/table_header.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <span>
#include <utility>

#include "common/base/error.hpp"
#include "common/base/text.hpp"

namespace traygrid {
namespace {

constexpr std::size_t sample_records = 200;
constexpr std::string_view usual_delimiters = ",;\t|";

bool is_number(const std::string& cell) { return parse_decimal(cell).has_value(); }
bool has_number(const Record& record) { return std::ranges::any_of(record.cells, is_number); }

std::size_t filled_cells(const Record& record) {
  return record.cells.size() - std::ranges::count(record.cells, std::string());
}

bool has_only_numbers(const Record& record) {
  return std::cmp_equal(std::ranges::count_if(record.cells, is_number), filled_cells(record));
}

// A comment, or a title of one cell, may have the name of a column below it.
bool is_title(const Record& record, const Record& below) {
  return record.starts_with_hash() || (filled_cells(record) == 1 && filled_cells(below) > 1);
}

// NumPy and gnuplot write the header as a comment. A lone "#" heads a column of row numbers.
Record as_header(Record record, char delimiter) {
  if (!record.starts_with_hash()) return record;
  if (record.cells.front() != "#") {
    record.cells.front() = trim(record.cells.front().substr(1));
  } else if (delimiter == any_spaces) {
    record.cells.erase(record.cells.begin());
  }
  return record;
}

// The delimiter that a first line such as "sep=;" declares.
std::optional<char> declared_delimiter(std::string_view text) {
  if (text.starts_with('"')) text.remove_prefix(1);
  if (text.size() < 5 || lower_case(text.substr(0, 4)) != "sep=") return std::nullopt;
  return text[4];
}

// The first records, as one delimiter splits them.
struct Reading {
  char delimiter = no_delimiter;
  std::vector<Record> records;
  std::size_t named_record = 0;  // The first record with the most of the used columns,
  std::ptrdiff_t names = 0;      // and how many it has.
  int regular_records = 0;       // The most records that have the same number of cells, above one.

  std::pair<std::ptrdiff_t, int> merit() const { return {names, regular_records}; }
  TableHeader header(std::size_t index) const {
    Record record = as_header(records[index], delimiter);
    return {record.cells.size() > 1 ? delimiter : no_delimiter, std::move(record)};
  }
};

Reading read_with(char delimiter, std::string_view text, const std::vector<std::string>& used_columns) {
  Reading reading{.delimiter = delimiter};
  RecordReader reader(text, delimiter);
  if (declared_delimiter(text)) reader.next();
  std::map<std::size_t, int> records_by_width;
  while (reading.records.size() < sample_records) {
    std::optional<Record> record = reader.next();
    if (!record) break;
    std::vector<std::string> cells = as_header(*record, delimiter).cells;
    std::ranges::transform(cells, cells.begin(), lower_case);
    const auto names = std::ranges::count_if(used_columns, [&](const std::string& name) {
      return std::ranges::count(cells, lower_case(name)) > 0;
    });
    // A line with numbers below one as wide is data, even if a value equals a name.
    const bool is_data =
        has_number(*record) && std::ranges::any_of(reading.records, [&](const Record& above) {
          return filled_cells(above) >= filled_cells(*record) && !above.starts_with_hash();
        });
    const bool replaces_title = names == reading.names && !record->starts_with_hash() && names > 0 &&
                                is_title(reading.records[reading.named_record], *record);
    if (!is_data && (names > reading.names || replaces_title)) {
      reading.names = names;
      reading.named_record = reading.records.size();
    }
    if (cells.size() > 1 && !record->starts_with_hash() && !record->bad_quotes) {
      reading.regular_records = std::max(reading.regular_records, ++records_by_width[cells.size()]);
    }
    reading.records.push_back(std::move(*record));
  }
  return reading;
}

// Spaces separate cells only where the command's placeholders say so, and nothing else does.
bool is_aligned_by_spaces(const Reading& by_spaces, const Reading& best) {
  return by_spaces.names > 0 && best.names == 0 && best.regular_records == 0;
}

Reading best_reading(std::string_view text, std::string_view file_name,
                     const std::vector<std::string>& used_columns) {
  if (const auto declared = declared_delimiter(text)) {
    if (static_cast<unsigned char>(*declared) < 0x80 && *declared != '#')
      return read_with(*declared, text, used_columns);
    throw bad_input("{} line 1: sep= must be ASCII, and not #: save the table with commas or tabs",
                    file_name);
  }
  std::vector<Reading> readings;
  for (char delimiter : usual_delimiters) readings.push_back(read_with(delimiter, text, used_columns));
  std::ranges::stable_sort(readings, std::greater(), &Reading::merit);
  const Reading& best = readings[0];
  if (Reading by_spaces = read_with(any_spaces, text, used_columns); is_aligned_by_spaces(by_spaces, best)) {
    return by_spaces;
  }
  if (best.names == 0 && best.regular_records > 1 && best.merit() == readings[1].merit()) {
    throw bad_input(
        "{} line {}: either {:?} or {:?} could separate the cells of '{}': add a first line such as sep=;",
        file_name, best.records[0].line, best.delimiter, readings[1].delimiter,
        excerpt(best.records[0].text));
  }
  return best;
}

Error unclear_header(std::string_view file_name, const Record& upper, const Record& lower) {
  return bad_input(
      "{}: the header could be line {} ('{}') or line {} ('{}'): use a column in the command, as in "
      "{{name}}, "
      "or delete what is above the header",
      file_name, upper.line, excerpt(upper.text), lower.line, excerpt(lower.text));
}

// Whether a column holds numbers in all of `rows`, but text in `record`.
bool names_numbers(const Record& record, std::span<const Record> rows) {
  for (std::size_t column = 0; column < record.cells.size() && !rows.empty(); ++column) {
    const auto is_numeric = [&](const Record& row) {
      return row.starts_with_hash() || (column < row.cells.size() && is_number(row.cells[column]));
    };
    if (!record.cells[column].empty() && !has_number(record) && std::ranges::all_of(rows, is_numeric))
      return true;
  }
  return false;
}

// With no names to go by, the header is the first line that is neither a comment nor a title.
TableHeader header_by_shape(const Reading& reading, std::string_view file_name) {
  const std::span<const Record> records = reading.records;
  const auto first = std::ranges::find_if_not(records, &Record::starts_with_hash);
  if (first == records.end()) return reading.header(0);
  if (has_only_numbers(*first)) {
    if (first != records.begin()) return reading.header(first - records.begin() - 1);
    throw bad_input("{} line {}: '{}' holds values, not the names of columns: add a header line above it",
                    file_name, first->line, excerpt(first->text));
  }
  const auto wide = std::find_if(first, records.end(), [](const Record& record) {
    return !record.starts_with_hash() && filled_cells(record) > 1;
  });
  const auto header = wide == records.end() || has_number(*wide) ? first : wide;
  const std::span below(header + 1, records.end());
  if (!below.empty() && !below[0].starts_with_hash() && names_numbers(below[0], below.subspan(1))) {
    throw unclear_header(file_name, *header, below[0]);
  }
  const bool is_set_apart =
      header != first && (first->cells.size() > 1 || (header - 1)->line + 1 < header->line);
  if (header != first && !is_set_apart && !std::ranges::any_of(below, has_number)) {
    throw unclear_header(file_name, *first, *header);
  }
  return reading.header(header - records.begin());
}

}  // namespace

TableHeader find_table_header(std::string_view text, std::string_view file_name,
                              const std::vector<std::string>& used_columns) {
  const Reading reading = best_reading(text, file_name, used_columns);
  if (reading.records.empty()) {
    throw bad_input("{} is empty: a table needs a header line and a row for each pack", file_name);
  }
  return reading.names > 0 ? reading.header(reading.named_record) : header_by_shape(reading, file_name);
}

}  // namespace traygrid
