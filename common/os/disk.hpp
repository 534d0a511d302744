// Files on the local disk. Failures are `unavailable` errors that name the path and the system's reason.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>

namespace traygrid {

// An open file. Child processes do not inherit it.
class DiskFile {
 public:
  enum class Mode { read, create, create_private };

  DiskFile(std::filesystem::path path, Mode mode);
  DiskFile(DiskFile&& other) noexcept
      : path_(std::move(other.path_)), handle_(std::exchange(other.handle_, -1)) {}
  DiskFile& operator=(DiskFile&&) = delete;
  ~DiskFile();

  const std::filesystem::path& path() const { return path_; }
  std::uint64_t size() const;
  // Returns how much it read: less than asked only at the end of the file. Several threads may read at once.
  std::size_t read_at(std::uint64_t offset, std::span<char> bytes) const;
  // Like `read_at`, for a file that may be a pipe.
  std::size_t read_next(std::span<char> bytes);
  void write_at(std::uint64_t offset, std::string_view bytes);
  // Returns once the contents, or a folder's entries, are on disk.
  void sync();
  // Holds the file against other processes until it is closed or this one dies. False if another holds it.
  bool try_lock();

 private:
  std::filesystem::path path_;
  std::intptr_t handle_;
};

// Removes the file, if it is still there, when it goes.
struct TemporaryFile {
  explicit TemporaryFile(std::filesystem::path path) : path(std::move(path)) {}
  TemporaryFile(const TemporaryFile&) = delete;
  ~TemporaryFile() {
    std::error_code gone;
    std::filesystem::remove(path, gone);
  }

  const std::filesystem::path path;
};

// A program whose files need not outlast the machine's next crash clears this as it starts. No sync then
// waits for the disk.
inline bool files_must_last = true;

// Reads a file or a pipe. Throws bad_input if it holds more than `limit` bytes.
std::string read_file(const std::filesystem::path& path, std::uint64_t limit = UINT64_MAX);
std::string sha256_of_file(const std::filesystem::path& path);

void write_file(const std::filesystem::path& path, std::string_view bytes);

// Replaces the file in one step, durably, by one that only its owner can read.
void save_private_file(const std::filesystem::path& path, std::string_view bytes);

// Makes the folder, for its owner alone if it is new, and holds it against a second `program`.
DiskFile lock_data_folder(const std::filesystem::path& folder, std::string_view program);

// Removes all that is in `folder`, read-only parts too, without following links. Makes the folder if need be.
void empty_folder(const std::filesystem::path& folder);

// Whether `path` is absolute and lies under one of `folders`, once links are resolved.
bool lies_within(const std::filesystem::path& path, std::span<const std::filesystem::path> folders);

// Changes whenever the file's contents may have.
struct FileStamp {
  std::string text;
  bool settled =
      false;  // Older than the file system's clock tick, so that the next write is sure to change it.

  // What a rename leaves as it is: all but the time of the last change, with which the text ends.
  std::string identity() const { return text.substr(0, text.rfind(':')); }
};
std::optional<FileStamp> stamp_of(const std::filesystem::path& path);

bool is_executable(const std::filesystem::path& path);
void make_executable(const std::filesystem::path& path);

}  // namespace traygrid
