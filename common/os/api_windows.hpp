// Windows' interface, and what every *_windows.cpp file needs to call it. It depends on no other library.
//
// All narrow strings are UTF-8: `argv`, the environment, and what std::filesystem::path takes and gives.
#pragma once

#include <windows.h>

#include <chrono>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <utility>

namespace traygrid {

// Owns a handle of the kernel. Both of Windows' marks of failure, null and INVALID_HANDLE_VALUE, make it
// empty.
class Handle {
 public:
  Handle() = default;
  explicit Handle(HANDLE handle) : handle_(handle == INVALID_HANDLE_VALUE ? nullptr : handle) {}
  Handle(Handle&& other) noexcept : handle_(other.release()) {}
  Handle& operator=(Handle&& other) noexcept {
    std::swap(handle_, other.handle_);
    return *this;
  }
  ~Handle() { close(); }

  explicit operator bool() const { return handle_ != nullptr; }
  HANDLE get() const { return handle_; }
  // For a function that hands out a handle through a pointer.
  HANDLE* receive() {
    close();
    return &handle_;
  }
  HANDLE release() { return std::exchange(handle_, nullptr); }
  void close() {
    if (handle_ != nullptr) ::CloseHandle(release());
  }

 private:
  HANDLE handle_ = nullptr;
};

// What is not valid becomes U+FFFD.
std::wstring widen(std::string_view utf8);
std::string narrow(std::wstring_view utf16);

// The system's words for an error, such as "Access is denied".
std::string error_text(DWORD error = ::GetLastError());

// Throws std::system_error for GetLastError() unless `succeeded`. Its `what()` starts with `action`.
void check_call(bool succeeded, const char* action);

// The command line that CommandLineToArgvW and the C library split into exactly these words.
std::wstring join_command_line(std::span<const std::string> words);

// A timeout for the functions that wait. It is never negative, and never INFINITE.
DWORD wait_time(std::chrono::milliseconds time);

// The file of the running program.
std::filesystem::path own_program();

// Opens a file or a folder that exists, and leaves others free to read, write, rename and remove it.
Handle open_existing(const std::filesystem::path& path, DWORD access, DWORD flags = 0);

// Reads at `offset`, whatever other threads do with the file. Gives 0 at its end, and -1 on failure.
std::ptrdiff_t read_some_at(HANDLE file, std::uint64_t offset, std::span<std::byte> bytes);

// What tells ReadFile and WriteFile where to start.
OVERLAPPED at_offset(std::uint64_t offset);

// As much of `size` as one ReadFile or WriteFile should be asked for.
DWORD one_transfer(std::size_t size);

}  // namespace traygrid
