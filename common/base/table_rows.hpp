// The rows of a table in one buffer, so that a million of them take little more memory than their text.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace traygrid {

class TableRows {
 public:
  void begin_row() { starts_.push_back(text_.size()); }
  // To the last row. `cell` is valid UTF-8.
  void add_cell(std::string_view cell) { text_.append(cell).push_back(end_of_cell); }

  std::size_t size() const { return starts_.size(); }
  bool empty() const { return starts_.empty(); }
  std::vector<std::string> operator[](std::size_t row) const;

 private:
  static constexpr char end_of_cell = '\xff';  // Never part of UTF-8.

  std::string text_;
  std::vector<std::size_t> starts_;
};

}  // namespace traygrid
