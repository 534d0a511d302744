// A pipe to or from a child. Unlike Windows' own nameless pipes, our end has timeouts and can be closed while
// another thread waits on it.
#pragma once

#include <mutex>
#include <optional>

#include "common/os/api_windows.hpp"

namespace traygrid {

class Pipe {
 public:
  enum class Direction { to_child, from_child };

  explicit Pipe(Direction direction);  // Throws std::system_error.

  // The end to give to `spawn`, and then to close.
  Handle take_far_end() { return std::move(far_end_); }

  // Gives how much it read: 0 at the end, and nothing after `timeout` or a write of no bytes.
  std::optional<std::size_t> read_some(std::span<char> bytes, DWORD timeout = INFINITE);
  // False if the other end has gone.
  bool write(std::string_view bytes);
  // Ends a read or write under way. Any thread may call.
  void close();

 private:
  std::optional<std::size_t> await(BOOL completed, OVERLAPPED& transfer, DWORD timeout);

  std::mutex transferring_;
  Handle near_end_;
  Handle far_end_;
  Handle transferred_{::CreateEventW(nullptr, TRUE, FALSE, nullptr)};
  Handle closing_{::CreateEventW(nullptr, TRUE, FALSE, nullptr)};
};

}  // namespace traygrid
