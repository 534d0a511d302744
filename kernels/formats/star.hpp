// STAR files as RELION and its neighbours use them, read and written a row at a time. A row is one line.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "common/base/error.hpp"
#include "kernels/formats/text_lines.hpp"
#include "kernels/kit/files.hpp"

namespace traygrid {

// A loop; or a run of keys with their values, which counts as a table of one row.
struct StarTable {
  std::string block;                // Without "data_".
  std::vector<std::string> labels;  // Without "_".
  bool is_loop = true;

  // Whatever the case of its letters.
  std::optional<std::size_t> column(std::string_view label) const;
};

// The finite number that is all of `value`.
std::optional<double> star_number(std::string_view value);

// Throws bad_input, naming the line, for what is not STAR.
class StarReader {
 public:
  static constexpr std::size_t most_columns = 1000;

  StarReader(const Files& files, const std::string& name);

  // Rows that have not been read are passed over, quickly and unchecked.
  bool next_table();
  const StarTable& table() const { return table_; }

  bool next_row();
  // A value for each label, without its quotes. Valid until the reader moves on.
  std::span<const std::string_view> row() const { return row_; }

  // Where the row stands; before the first, where the table starts.
  std::uint64_t line() const { return line_; }
  Error error(std::string_view problem) const { return error_at(line_, problem); }
  Error error_at(std::uint64_t line, std::string_view problem) const;

 private:
  enum class Kind { block, loop, label, values, end };

  Kind peek();
  void take() { peeked_.reset(); }
  void skip_rows();
  void look_at(std::optional<std::string_view> text);
  void split(std::string_view text);
  Kind kind_of_marked() const;
  void read_labels();

  TextLines lines_;
  std::optional<Kind> peeked_;  // Of the line in `words_`, while that is still to be used.
  std::vector<std::string_view> words_;
  StarTable table_;
  std::vector<std::string_view> row_;
  std::vector<std::string> key_values_;
  bool has_rows_ = false;  // Whether more of the table may follow.
  std::uint64_t line_ = 0;
};

// Writes in the layout of RELION 3.1.
class StarWriter {
 public:
  StarWriter(Outputs& outputs, std::string name) : outputs_(outputs), name_(std::move(name)) {}

  void begin_table(const StarTable& table);
  // Quotes what needs it. Throws bad_input for a value that STAR cannot hold, such as one of two lines.
  void write_row(std::span<const std::string_view> values);
  void finish();

 private:
  void write_value(std::string_view value, bool starts_line);
  void flush();

  Outputs& outputs_;
  std::string name_;
  std::optional<StarTable> table_;
  std::string buffer_;
};

}  // namespace traygrid
