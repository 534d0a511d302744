// What a pack prints, in bounded memory: all of it, or its head and tail with the cut marked.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "common/protocol/live.hpp"

namespace traygrid::runner {

class Capture {
 public:
  Capture() = default;
  explicit Capture(std::size_t limit_bytes) : limit_bytes_(limit_bytes) {}

  void append(std::string_view bytes);
  // Goes on from the `text` of an earlier one with the same limit.
  void resume(std::string_view text);
  // At most `limit_bytes` long, the mark included.
  std::string text() const;
  // The last bytes alone, after a mark if there were more. At most `most_bytes` long, the mark included.
  std::string end(std::size_t most_bytes) const;
  // The last line that is not blank, made printable and cut short. Empty if there is none.
  std::string last_line() const;
  // What came after the first `offset` bytes, or as much of its end as a stretch may hold.
  Stretch since(std::uint64_t offset) const;

 private:
  // As many of them as are at hand.
  std::string last_bytes(std::uint64_t count) const;

  std::size_t limit_bytes_ = 16'000'000;
  std::uint64_t total_bytes_ = 0;
  std::string head_;
  std::string tail_;
};

}  // namespace traygrid::runner
