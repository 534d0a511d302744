#include "worker/runner/capture.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "common/crypto/base64.hpp"

namespace traygrid::runner {

void Capture::append(std::string_view bytes) {
  total_bytes_ += bytes.size();
  const std::string_view for_head = bytes.substr(0, limit_bytes_ / 2 - head_.size());
  head_ += for_head;
  tail_ += bytes.substr(for_head.size());
  if (tail_.size() > limit_bytes_) tail_.erase(0, tail_.size() - limit_bytes_ / 2);
}

std::string Capture::text() const {
  constexpr std::size_t room_for_mark = 64;
  if (total_bytes_ <= limit_bytes_) return head_ + tail_;
  const std::string_view tail =
      std::string_view(tail_).substr(tail_.size() - (limit_bytes_ / 2 - room_for_mark));
  return fmt::format("{}\n[traygrid: {} bytes cut here]\n{}", head_,
                     total_bytes_ - head_.size() - tail.size(), tail);
}

Stretch Capture::since(std::uint64_t offset) const {
  const bool cut = total_bytes_ > head_.size() + tail_.size();
  const auto count = std::min<std::uint64_t>(
      {total_bytes_ - std::min(offset, total_bytes_), max_stretch_bytes, cut ? tail_.size() : total_bytes_});
  const std::size_t of_tail = std::min<std::size_t>(count, tail_.size());
  return {total_bytes_ - count,
          to_base64(head_.substr(head_.size() - (count - of_tail)) + tail_.substr(tail_.size() - of_tail))};
}

}  // namespace traygrid::runner
