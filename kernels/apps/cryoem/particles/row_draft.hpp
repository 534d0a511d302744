// Rows of an output table: those of an input table, with values replaced and columns added.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "kernels/formats/star.hpp"

namespace traygrid::cryoem {

class RowDraft {
 public:
  RowDraft(std::string block, std::vector<std::string> labels)
      : table_{std::move(block), std::move(labels)} {}

  const StarTable& table() const { return table_; }

  // Adds the column if it is new. All columns come before the first row.
  std::size_t column(std::string_view label) {
    if (!table_.column(label)) table_.labels.emplace_back();
    const std::size_t index = table_.column(label).value_or(table_.labels.size() - 1);
    table_.labels[index] = label;
    return index;
  }

  // `values` must last until the row is written.
  template <typename Values>
  void start(const Values& values) {
    own_.resize(table_.labels.size());
    row_.assign(values.begin(), values.end());
    row_.resize(table_.labels.size());
  }

  void set(std::size_t column, std::string value) { row_[column] = own_[column] = std::move(value); }
  std::span<const std::string_view> row() const { return row_; }

 private:
  StarTable table_;
  std::vector<std::string> own_;
  std::vector<std::string_view> row_;
};

}  // namespace traygrid::cryoem
