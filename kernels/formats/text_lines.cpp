#include "kernels/formats/text_lines.hpp"

#include <algorithm>

#include "common/base/error.hpp"

namespace traygrid {

std::optional<std::string_view> TextLines::next() {
  constexpr std::string_view byte_order_mark = "\uFEFF";
  std::size_t end = buffer_.find('\n', start_);
  while (end == std::string::npos && offset_ < source_->size() && buffer_.size() - start_ <= longest_bytes) {
    read_more();
    end = buffer_.find('\n');
  }
  if (start_ == buffer_.size()) return std::nullopt;
  std::string_view line = std::string_view(buffer_).substr(start_, end - start_);
  start_ = std::min(start_ + line.size() + 1, buffer_.size());
  ++number_;
  if (line.find('\0') != std::string_view::npos) {
    throw bad_input(
        "{} line {}: this is not plain text; if the file is compressed, unpack it, and if it is "
        "UTF-16, save it as UTF-8",
        name_, number_);
  }
  if (line.size() > longest_bytes)
    throw bad_input("{} line {}: a line may have at most {} bytes", name_, number_, longest_bytes);
  if (line.starts_with(byte_order_mark)) line.remove_prefix(byte_order_mark.size());
  return line;
}

void TextLines::read_more() {
  constexpr std::uint64_t chunk_bytes = 256 << 10;
  buffer_.erase(0, start_);
  start_ = 0;
  const std::size_t kept = buffer_.size();
  buffer_.resize(kept + std::min(chunk_bytes, source_->size() - offset_));
  source_->read(offset_, std::as_writable_bytes(std::span(buffer_).subspan(kept)));
  offset_ += buffer_.size() - kept;
  // A CR at the very end waits for the next chunk, which tells what it is.
  for (auto at = buffer_.find('\r'); at < buffer_.size() - 1; at = buffer_.find('\r', at))
    buffer_[at] = buffer_[at + 1] == '\n' ? ' ' : '\n';
}

}  // namespace traygrid
