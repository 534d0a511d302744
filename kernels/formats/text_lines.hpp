// Reads a text file of any size line by line, in little memory. Lines may end in LF, CRLF or CR, and a UTF-8
// byte-order mark is dropped.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "kernels/kit/files.hpp"

namespace traygrid {

class TextLines {
 public:
  static constexpr std::size_t longest_bytes = 1 << 20;

  TextLines(const Files& files, const std::string& name) : name_(name), source_(files.open(name)) {}
  TextLines(std::unique_ptr<Source> source, std::string name)
      : name_(std::move(name)), source_(std::move(source)) {}

  // Valid until the next call; a CR before the LF has become a space. Throws bad_input for a line that is too
  // long, or is not text.
  std::optional<std::string_view> next();

  const std::string& name() const { return name_; }
  std::uint64_t number() const { return number_; }                              // Of the last line, from 1.
  std::uint64_t offset() const { return offset_ - (buffer_.size() - start_); }  // Of the next line.
  bool at_end() const { return offset() == source_->size(); }

 private:
  void read_more();

  std::string name_;
  std::unique_ptr<Source> source_;
  std::uint64_t offset_ = 0;  // Of the first byte that is not yet in the buffer.
  std::string buffer_;
  std::size_t start_ = 0;  // Of the next line, in the buffer.
  std::uint64_t number_ = 0;
};

}  // namespace traygrid
