// Reads a text table of numbers row by row. Tabs, spaces, commas or semicolons part the cells; among tabs or
// semicolons, a comma between digits is a decimal comma. Blank lines and comments, which begin with '#', are
// passed over, and so is any text above the first row. The file may be gzip.
#pragma once

#include <vector>

#include "common/base/error.hpp"
#include "kernels/formats/text_lines.hpp"

namespace traygrid::pet {

struct RowForm {
  std::size_t least_columns = 3;    // Fewer numbers are taken for a part of a title.
  bool has_decimal_commas = false;  // Otherwise the first row tells.
  bool may_number_columns = false;  // A header line may be 0, 1, 2 and so on, as pandas writes it.
};

class NumberRows {
 public:
  // Moves to the first row. Throws bad_input if there is none.
  NumberRows(const Files& files, const std::string& name, RowForm form = {});

  // Moves on without parsing anything. False at the end of the file.
  bool next();
  // Parses this row. Throws bad_input unless it has as many cells as the first. Only under a header line may
  // some be text.
  void read();
  // Of the row that was read. Throws bad_input if the cell is text.
  double at(std::size_t column) const;
  bool is_cut_short();  // Whether the file ends in the middle of this row.

  std::size_t columns() const { return columns_; }
  // The column with one of these names in a header line. Names are compared by their letters and digits, in
  // lower case and without a closing "mm".
  std::optional<std::size_t> find_column(std::initializer_list<std::string_view> names) const;
  // Here, a closing "mm" counts.
  std::optional<std::size_t> find_exact_column(std::string_view name) const;

  // An error that names the file and this line.
  Error fault(std::string_view what) const;

 private:
  NumberRows(std::unique_ptr<Source> source, const std::string& name, RowForm form);

  void parse();

  bool ends_in_mid_line_;
  TextLines lines_;
  std::string_view row_;
  bool has_decimal_commas_ = false;
  bool ends_with_text_ = false;  // The first row.
  std::size_t columns_ = 0;
  std::vector<std::string> names_;
  std::vector<std::string> cells_;
  std::vector<double> numbers_;  // NaN for text.
};

}  // namespace traygrid::pet
