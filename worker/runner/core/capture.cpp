#include "worker/runner/core/capture.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "common/base/text.hpp"
#include "common/crypto/base64.hpp"
#include "common/text/printable.hpp"

namespace traygrid::runner {
namespace {

constexpr std::size_t room_for_mark = 64;

std::string mark_of_cut(std::uint64_t bytes) {
  return fmt::format("\n[traygrid: {} bytes cut here]\n", bytes);
}

}  // namespace

void Capture::append(std::string_view bytes) {
  total_bytes_ += bytes.size();
  const std::string_view for_head = bytes.substr(0, limit_bytes_ / 2 - head_.size());
  head_ += for_head;
  tail_ += bytes.substr(for_head.size());
  if (tail_.size() > limit_bytes_) tail_.erase(0, tail_.size() - limit_bytes_ / 2);
}

// A text that was cut has its mark between a head and a tail of known lengths.
void Capture::resume(std::string_view text) {
  const std::size_t head_bytes = limit_bytes_ / 2;
  const std::size_t kept_bytes = 2 * head_bytes - room_for_mark;
  if (text.size() <= kept_bytes) return append(text);
  const std::string_view mark = text.substr(head_bytes, text.size() - kept_bytes);
  const std::string_view number = mark.substr(mark.find(' ') + 1);
  std::uint64_t cut_bytes = 0;
  std::from_chars(number.data(), number.data() + number.size(), cut_bytes);
  if (cut_bytes <= room_for_mark || mark != mark_of_cut(cut_bytes)) return append(text);
  append(text.substr(0, head_bytes));
  total_bytes_ += cut_bytes;
  append(text.substr(head_bytes + mark.size()));
}

std::string Capture::text() const {
  if (total_bytes_ <= limit_bytes_) return head_ + tail_;
  const std::string_view tail =
      std::string_view(tail_).substr(tail_.size() - (limit_bytes_ / 2 - room_for_mark));
  return fmt::format("{}{}{}", head_, mark_of_cut(total_bytes_ - head_.size() - tail.size()), tail);
}

std::string Capture::end(std::size_t most_bytes) const {
  const std::string last = last_bytes(most_bytes - room_for_mark);
  return (last.size() == total_bytes_ ? "" : mark_of_cut(total_bytes_ - last.size()).substr(1)) + last;
}

std::string Capture::last_line() const {
  constexpr std::size_t searched_bytes = 16 << 10;
  constexpr std::size_t most_bytes = 300;
  std::string text = last_bytes(searched_bytes);
  text.erase(text.find_last_not_of(" \t\r\n") + 1);
  std::string_view line = trim(std::string_view(text).substr(text.find_last_of("\r\n") + 1));
  std::size_t length = std::min(line.size(), most_bytes);
  while (length > 0 && length < line.size() && (line[length] & 0xc0) == 0x80)
    --length;  // Within a character.
  return printable(line.substr(0, length));
}

Stretch Capture::since(std::uint64_t offset) const {
  const std::string last =
      last_bytes(std::min<std::uint64_t>(total_bytes_ - std::min(offset, total_bytes_), max_stretch_bytes));
  return {total_bytes_ - last.size(), to_base64(last)};
}

std::string Capture::last_bytes(std::uint64_t count) const {
  const bool cut = total_bytes_ > head_.size() + tail_.size();
  count = std::min<std::uint64_t>(count, cut ? tail_.size() : total_bytes_);
  const std::size_t of_tail = std::min<std::size_t>(count, tail_.size());
  return head_.substr(head_.size() - (count - of_tail)) + tail_.substr(tail_.size() - of_tail);
}

}  // namespace traygrid::runner
