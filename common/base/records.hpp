// Splits CSV and its relatives into cells. Tables, lists of angles and rows of PET events are all read with
// it. Which delimiter applies, and what the lines mean, is up to them.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace traygrid {

// Delimiters with a meaning of their own.
inline constexpr char no_delimiter = '\n';  // The whole line is one cell.
inline constexpr char any_spaces = ' ';     // A run of spaces is one delimiter.

// One line, or several where a quoted cell holds line ends.
struct Record {
  int line = 0;                    // Where it starts, from 1.
  std::string_view text;           // As written.
  std::vector<std::string> cells;  // Without their quotes, and without spaces outside quotes.
  bool bad_quotes = false;         // A quote opens a cell, but none closes it. The cell is kept as written.

  bool starts_with_hash() const { return text.starts_with('#'); }
};

class RecordReader {
 public:
  static constexpr std::size_t max_cells = 20'000;  // Past this, the rest of a line is one cell.

  // `text` comes from decode_text, and must outlive the records.
  RecordReader(std::string_view text, char delimiter) : rest_(text), delimiters_(1, delimiter) {}

  // This is for rows of numbers, whose cells hold no spaces. Any run of spaces, tabs, ';' and '|' is a
  // delimiter, and so are commas, unless they mark decimals.
  static RecordReader of_numbers(std::string_view text, bool has_decimal_commas) {
    RecordReader reader(text, any_spaces);
    reader.delimiters_ += has_decimal_commas ? "\t\r;|" : "\t\r;|,";
    return reader;
  }

  // The next record that has anything in a cell.
  std::optional<Record> next();

 private:
  Record read_record();
  bool ends_cell(char letter) const {
    return letter == '\n' || delimiters_.find(letter) != std::string::npos;
  }
  bool joins_runs() const { return delimiters_.starts_with(any_spaces); }
  std::string read_plain_cell(bool is_last);
  std::optional<std::string> read_quoted_cell();
  std::string_view skip_padding(std::string_view text) const;

  std::string_view rest_;
  std::string delimiters_;
  int line_ = 1;
};

}  // namespace traygrid
