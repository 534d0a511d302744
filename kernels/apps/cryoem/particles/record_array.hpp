// A one-dimensional array of records in NumPy's .npy format, read a record at a time.
#pragma once

#include <map>
#include <optional>
#include <string_view>

#include "kernels/kit/files.hpp"

namespace traygrid::cryoem {

class RecordArray {
 public:
  struct Column {
    char kind = 0;  // NumPy's letter: f, i, u and b are numbers, and S is text.
    std::size_t offset = 0;
    std::size_t item_bytes = 0;
    std::size_t items = 1;
  };

  // Throws bad_input unless the file is such an array, is little-endian, and is whole.
  RecordArray(const Files& files, std::string name);

  std::uint64_t size() const { return size_; }
  // Nothing if there is no such column. Throws bad_input if it does not hold text, or so many numbers.
  std::optional<Column> text_column(std::string_view label) const;
  std::optional<Column> number_column(std::string_view label, std::size_t items = 1) const;

  // Moves to a record, whose values the other functions then give.
  void seek(std::uint64_t index);
  double number(const Column& column, std::size_t item = 0) const;
  std::uint64_t bits(const Column& column, std::size_t item = 0) const;
  std::string_view text(const Column& column) const;

 private:
  void read_description(std::string_view header);

  std::string name_;
  std::unique_ptr<Source> source_;
  std::map<std::string, Column, std::less<>> columns_;
  std::uint64_t start_ = 0;
  std::uint64_t size_ = 0;
  std::size_t record_bytes_ = 0;
  std::string block_;  // The records from `block_first_` on.
  std::uint64_t block_first_ = 0;
  std::string_view record_;
};

}  // namespace traygrid::cryoem
