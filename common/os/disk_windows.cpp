#include <array>
#include <chrono>

#include "common/base/error.hpp"
#include "common/os/disk.hpp"
#include "common/os/security_windows.hpp"

namespace traygrid {
namespace {

namespace fs = std::filesystem;

Error failure(std::string_view action, const fs::path& path) {
  const std::string reason = error_text();
  return unavailable("cannot {} {}: {}", action, path.string(), reason);
}

HANDLE as_handle(std::intptr_t number) {
  return reinterpret_cast<HANDLE>(number);  // NOLINT(performance-no-int-to-ptr)
}

Handle create_file(const fs::path& path, SECURITY_ATTRIBUTES* security) {
  return Handle(::CreateFileW(path.c_str(), GENERIC_WRITE,
                              FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, security, CREATE_ALWAYS,
                              FILE_ATTRIBUTE_NORMAL, nullptr));
}

std::intptr_t open_file(const fs::path& path, DiskFile::Mode mode) {
  const bool reading = mode == DiskFile::Mode::read;
  Handle file = reading ? open_existing(path, GENERIC_READ)
                        : create_file(path, mode == DiskFile::Mode::create_private ? owner_only() : nullptr);
  if (!file) throw failure(reading ? "open" : "create", path);
  return reinterpret_cast<std::intptr_t>(file.release());
}

// Repeats `read(rest)` until `bytes` are full or it finds the end.
std::size_t read_all(std::span<char> bytes, const fs::path& path, auto read) {
  std::size_t done = 0;
  while (done < bytes.size()) {
    const std::ptrdiff_t count = read(done, std::as_writable_bytes(bytes.subspan(done)));
    if (count < 0) throw failure("read", path);
    if (count == 0) break;
    done += count;
  }
  return done;
}

}  // namespace

DiskFile::DiskFile(fs::path path, Mode mode) : path_(std::move(path)), handle_(open_file(path_, mode)) {}

DiskFile::~DiskFile() { Handle(as_handle(handle_)).close(); }

std::uint64_t DiskFile::size() const {
  if (::GetFileType(as_handle(handle_)) != FILE_TYPE_DISK) return 0;
  LARGE_INTEGER size{};
  if (::GetFileSizeEx(as_handle(handle_), &size) == 0) throw failure("measure", path_);
  return size.QuadPart;
}

std::size_t DiskFile::read_at(std::uint64_t offset, std::span<char> bytes) const {
  return read_all(bytes, path_, [&](std::size_t done, std::span<std::byte> rest) {
    return read_some_at(as_handle(handle_), offset + done, rest);
  });
}

std::size_t DiskFile::read_next(std::span<char> bytes) {
  return read_all(bytes, path_, [&](std::size_t, std::span<std::byte> rest) -> std::ptrdiff_t {
    DWORD count = 0;
    if (::ReadFile(as_handle(handle_), rest.data(), one_transfer(rest.size()), &count, nullptr) != 0)
      return count;
    return ::GetLastError() == ERROR_BROKEN_PIPE ? 0 : -1;
  });
}

void DiskFile::write_at(std::uint64_t offset, std::string_view bytes) {
  for (DWORD count = 0; !bytes.empty(); bytes.remove_prefix(count), offset += count) {
    OVERLAPPED place = at_offset(offset);
    if (::WriteFile(as_handle(handle_), bytes.data(), one_transfer(bytes.size()), &count, &place) == 0)
      throw failure("write", path_);
  }
}

// Only a handle that may write can be flushed. Not every file system flushes folders.
void DiskFile::sync() {
  if (::FlushFileBuffers(as_handle(handle_)) != 0) return;
  if (::GetLastError() != ERROR_ACCESS_DENIED && !fs::is_directory(path_)) throw failure("write", path_);
  const Handle writable = open_existing(path_, GENERIC_WRITE);
  if (writable && ::FlushFileBuffers(writable.get()) == 0 && !fs::is_directory(path_))
    throw failure("write", path_);
}

// Windows' locks keep readers out too, so this one lies far beyond the contents.
bool DiskFile::try_lock() {
  OVERLAPPED place = at_offset(std::uint64_t{1} << 62);
  constexpr DWORD alone_or_not_at_all = LOCKFILE_EXCLUSIVE_LOCK | LOCKFILE_FAIL_IMMEDIATELY;
  if (::LockFileEx(as_handle(handle_), alone_or_not_at_all, 0, 1, 0, &place) != 0) return true;
  if (::GetLastError() != ERROR_LOCK_VIOLATION) throw failure("lock", path_);
  return false;
}

std::optional<FileStamp> stamp_of(const fs::path& path) {
  using Ticks = std::chrono::duration<std::int64_t, std::ratio<1, 10'000'000>>;
  using namespace std::chrono_literals;
  const Handle file = open_existing(path, FILE_READ_ATTRIBUTES);
  BY_HANDLE_FILE_INFORMATION about{};
  FILE_BASIC_INFO times{};
  if (!file || ::GetFileInformationByHandle(file.get(), &about) == 0 ||
      ::GetFileInformationByHandleEx(file.get(), FileBasicInfo, &times, sizeof times) == 0)
    return std::nullopt;
  // A copy keeps the time of writing, but not that of change. FAT has only the first, to two seconds.
  const Ticks changed(std::max(times.ChangeTime.QuadPart, times.LastWriteTime.QuadPart));
  const auto tick = changed % 1s == 0s ? 2000ms : 20ms;
  FILETIME clock{};
  ::GetSystemTimeAsFileTime(&clock);
  const Ticks now(std::int64_t{clock.dwHighDateTime} << 32 | clock.dwLowDateTime);
  return FileStamp{
      .text = fmt::format("{}.{}:{}.{}:{}:{}", about.nFileIndexHigh, about.nFileIndexLow, about.nFileSizeHigh,
                          about.nFileSizeLow, times.LastWriteTime.QuadPart, times.ChangeTime.QuadPart),
      .settled = now > changed + tick};
}

// There is no run bit here. A script or a program for Linux needs one where it goes, and is told by its
// start.
bool is_executable(const fs::path& path) {
  std::array<char, 4> start{};
  read_some_at(open_existing(path, GENERIC_READ).get(), 0, std::as_writable_bytes(std::span(start)));
  const std::string_view mark(start.data(), start.size());
  return mark.starts_with("#!") || mark == "\177ELF";
}

void make_executable(const fs::path&) {}

}  // namespace traygrid
