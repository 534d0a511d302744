#include "worker/runner/capture.hpp"

#include <fmt/core.h>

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

}  // namespace traygrid::runner
