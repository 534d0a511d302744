#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>

#include "common/base/error.hpp"
#include "common/os/disk.hpp"

namespace traygrid {
namespace {

namespace fs = std::filesystem;

Error failure(std::string_view action, const fs::path& path) {
  return unavailable("cannot {} {}: {}", action, path.string(), std::generic_category().message(errno));
}

int open_file(const fs::path& path, DiskFile::Mode mode) {
  const bool reading = mode == DiskFile::Mode::read;
  const int flags = O_CLOEXEC | (reading ? O_RDONLY : O_WRONLY | O_CREAT | O_TRUNC);
  const int descriptor = ::open(path.c_str(), flags, mode == DiskFile::Mode::create_private ? 0600 : 0666);
  if (descriptor < 0) throw failure(reading ? "open" : "create", path);
  return descriptor;
}

// Repeats `transfer(done)`, a read or a write, until `size` bytes are done or it finds the end.
std::size_t transfer_all(std::size_t size, std::string_view action, const fs::path& path, auto transfer) {
  std::size_t done = 0;
  while (done < size) {
    const ssize_t count = transfer(done);
    if (count == 0) break;
    if (count < 0 && errno != EINTR) throw failure(action, path);
    if (count > 0) done += static_cast<std::size_t>(count);
  }
  return done;
}

}  // namespace

DiskFile::DiskFile(fs::path path, Mode mode) : path_(std::move(path)), handle_(open_file(path_, mode)) {}

DiskFile::~DiskFile() {
  if (handle_ >= 0) ::close(static_cast<int>(handle_));
}

std::uint64_t DiskFile::size() const {
  struct stat status {};
  if (::fstat(static_cast<int>(handle_), &status) != 0) throw failure("measure", path_);
  return static_cast<std::uint64_t>(status.st_size);
}

std::size_t DiskFile::read_at(std::uint64_t offset, std::span<char> bytes) const {
  return transfer_all(bytes.size(), "read", path_, [&](std::size_t done) {
    return ::pread(static_cast<int>(handle_), &bytes[done], bytes.size() - done,
                   static_cast<off_t>(offset + done));
  });
}

std::size_t DiskFile::read_next(std::span<char> bytes) {
  return transfer_all(bytes.size(), "read", path_, [&](std::size_t done) {
    return ::read(static_cast<int>(handle_), &bytes[done], bytes.size() - done);
  });
}

void DiskFile::write_at(std::uint64_t offset, std::string_view bytes) {
  transfer_all(bytes.size(), "write", path_, [&](std::size_t done) {
    return ::pwrite(static_cast<int>(handle_), &bytes[done], bytes.size() - done,
                    static_cast<off_t>(offset + done));
  });
}

void DiskFile::sync() {
  if (files_must_last && ::fsync(static_cast<int>(handle_)) != 0) throw failure("write", path_);
}

bool DiskFile::try_lock() {
  if (::flock(static_cast<int>(handle_), LOCK_EX | LOCK_NB) == 0) return true;
  if (errno != EWOULDBLOCK) throw failure("lock", path_);
  return false;
}

std::optional<FileStamp> stamp_of(const fs::path& path) {
  using namespace std::chrono;
  struct stat status {};
  if (::stat(path.c_str(), &status) != 0) return std::nullopt;
  // The change time cannot be set back, as `cp -p` and `touch` set back the modification time.
  const auto changed = seconds(status.st_ctim.tv_sec) + nanoseconds(status.st_ctim.tv_nsec);
  const auto tick = status.st_ctim.tv_nsec == 0 ? milliseconds(2000) : milliseconds(20);
  return FileStamp{.text = fmt::format("{}:{}:{}.{}:{}", status.st_ino, status.st_size, status.st_mtim.tv_sec,
                                       status.st_mtim.tv_nsec, changed.count()),
                   .settled = system_clock::now().time_since_epoch() > changed + tick};
}

bool is_executable(const fs::path& path) {
  return (fs::status(path).permissions() & fs::perms::owner_exec) != fs::perms::none;
}

void make_executable(const fs::path& path) {
  const auto mode = static_cast<mode_t>(fs::status(path).permissions());
  if (::chmod(path.c_str(), mode | (mode & 0444) >> 2) != 0) throw failure("set the run bit of", path);
}

}  // namespace traygrid
