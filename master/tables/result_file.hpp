// Reads what a pack has written as rows of named cells. docs/tables.md gives the rules.
#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace traygrid {

using NamedCells = std::vector<std::pair<std::string, std::string>>;

// Holds a file's rows to a bound, since each repeats the names of its cells.
class FileRows {
 public:
  // They throw bad_input beyond the bound.
  void begin_row();
  void add_cell(const std::string& name, std::string cell);

  std::vector<NamedCells> rows;

 private:
  std::size_t bytes_ = 0;
};

// A column that the file does not name is called `stem`. Both throw bad_input.
FileRows read_result_file(std::string_view bytes, const std::string& name, const std::string& stem);
// For one document of JSON, or one on each line.
FileRows read_json_rows(std::string_view text, const std::string& stem);

}  // namespace traygrid
