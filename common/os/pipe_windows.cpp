#include "common/os/pipe_windows.hpp"

#include <array>

#include "common/crypto/random.hpp"

namespace traygrid {

// Only a named pipe can be overlapped. It has one instance, which we take, so nobody else can connect.
Pipe::Pipe(Direction direction) {
  constexpr DWORD buffer_bytes = 64 << 10;
  const bool outward = direction == Direction::to_child;
  const std::wstring name = widen(R"(\\.\pipe\LOCAL\traygrid-)" + random_token());
  const DWORD mode = (outward ? PIPE_ACCESS_OUTBOUND : PIPE_ACCESS_INBOUND) | FILE_FLAG_OVERLAPPED |
                     FILE_FLAG_FIRST_PIPE_INSTANCE;
  near_end_ = Handle(::CreateNamedPipeW(name.c_str(), mode, PIPE_REJECT_REMOTE_CLIENTS, 1, buffer_bytes,
                                        buffer_bytes, 0, nullptr));
  check_call(near_end_ && transferred_ && closing_, "cannot make a pipe");
  const DWORD access = outward ? GENERIC_READ | FILE_WRITE_ATTRIBUTES : GENERIC_WRITE | FILE_READ_ATTRIBUTES;
  far_end_ = Handle(::CreateFileW(name.c_str(), access, 0, nullptr, OPEN_EXISTING, 0, nullptr));
  check_call(static_cast<bool>(far_end_), "cannot open a pipe");
}

std::optional<std::size_t> Pipe::read_some(std::span<char> bytes, DWORD timeout) {
  const std::scoped_lock lock(transferring_);
  if (!near_end_) return 0;
  OVERLAPPED transfer{.hEvent = transferred_.get()};
  return await(::ReadFile(near_end_.get(), bytes.data(), one_transfer(bytes.size()), nullptr, &transfer),
               transfer, timeout);
}

bool Pipe::write(std::string_view bytes) {
  const std::scoped_lock lock(transferring_);
  while (!bytes.empty() && near_end_) {
    OVERLAPPED transfer{.hEvent = transferred_.get()};
    const BOOL completed =
        ::WriteFile(near_end_.get(), bytes.data(), one_transfer(bytes.size()), nullptr, &transfer);
    const std::size_t count = await(completed, transfer, INFINITE).value_or(0);
    if (count == 0) break;
    bytes.remove_prefix(count);
  }
  return bytes.empty();
}

void Pipe::close() {
  ::SetEvent(closing_.get());
  const std::scoped_lock lock(transferring_);
  near_end_.close();
}

// A transfer that completes while it is being cancelled still counts, so no byte is lost.
std::optional<std::size_t> Pipe::await(BOOL completed, OVERLAPPED& transfer, DWORD timeout) {
  if (completed == 0 && ::GetLastError() != ERROR_IO_PENDING) return 0;
  const std::array events{transferred_.get(), closing_.get()};
  const DWORD woken = ::WaitForMultipleObjects(events.size(), events.data(), FALSE, timeout);
  if (woken != WAIT_OBJECT_0) ::CancelIoEx(near_end_.get(), &transfer);
  DWORD count = 0;
  if (::GetOverlappedResult(near_end_.get(), &transfer, &count, TRUE) != 0)
    return count > 0 ? std::optional(count) : std::nullopt;  // A write of no bytes is not the end.
  if (woken == WAIT_TIMEOUT && ::GetLastError() == ERROR_OPERATION_ABORTED) return std::nullopt;
  return 0;
}

}  // namespace traygrid
