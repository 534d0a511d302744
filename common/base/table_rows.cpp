#include "common/base/table_rows.hpp"

namespace traygrid {

std::vector<std::string> TableRows::operator[](std::size_t row) const {
  const std::size_t end = row + 1 < size() ? starts_[row + 1] : text_.size();
  std::vector<std::string> cells;
  for (std::size_t start = starts_[row]; start < end; start += cells.back().size() + 1)
    cells.emplace_back(text_, start, text_.find(end_of_cell, start) - start);
  return cells;
}

}  // namespace traygrid
