// A file that takes another's place only once it is whole.
#pragma once

#include "common/os/disk.hpp"

namespace traygrid {

// It begins empty and private, and is removed unless it is put in place. So are the files that SQLite keeps
// beside it, also those that a killed command has left.
class Draft {
 public:
  explicit Draft(std::filesystem::path path) : path_(std::move(path)) {
    remove_files();
    const DiskFile made(path_, DiskFile::Mode::create_private);
  }
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;
  ~Draft() { remove_files(); }

  const std::filesystem::path& path() const { return path_; }

  // Returns once that is durable.
  void put_in_place(const std::filesystem::path& file) const {
    DiskFile(path_, DiskFile::Mode::read).sync();
    std::filesystem::rename(path_, file);
    DiskFile(file.parent_path(), DiskFile::Mode::read).sync();
  }

 private:
  void remove_files() const {
    std::error_code absent;
    for (const char* suffix : {"", "-journal", "-wal", "-shm"})
      std::filesystem::remove(path_.string() + suffix, absent);
  }

  std::filesystem::path path_;
};

}  // namespace traygrid
