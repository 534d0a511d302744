// Finds the columns of a table whose numbers have decimal commas. docs/tables.md gives the rules.
#pragma once

#include "common/base/table.hpp"

namespace traygrid {

class DecimalCommas {
 public:
  // Takes each row of the table in turn, with the line that it starts on.
  void note(const std::vector<std::string>& row, int line);
  // Throws bad_input, naming the line, unless `choice` settles how each number is to be read.
  void apply(DecimalComma choice, Table& table, std::string_view file_name) const;

 private:
  struct Cell {
    int line = 0;  // 0 if there is none.
    std::string text;
  };
  struct Column {
    Cell first_with_comma;
    Cell first_thousands;  // Such as 1.234.
    bool has_list = false;

    bool has_decimal_commas() const { return first_with_comma.line > 0 && !has_list; }
  };

  std::vector<Column> columns_;
};

}  // namespace traygrid
