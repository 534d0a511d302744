// Files on this machine's disk, for checking a job before it is sent and for inputs that are read in place.
#pragma once

#include <filesystem>

#include "kernels/kit/files.hpp"

namespace traygrid {

// A file on this machine. Each system says how some of it is read.
class LocalSource : public Source {
 public:
  std::uint64_t size() const final { return size_; }
  void read(std::uint64_t offset, std::span<std::byte> bytes) const final;

 protected:
  explicit LocalSource(std::string path) : path_(std::move(path)) {}

  // Returns how many bytes it has read, which is 0 only at the end of the file.
  virtual std::size_t read_some(std::uint64_t offset, std::span<std::byte> bytes) const = 0;

  std::string path_;
  std::uint64_t size_ = 0;
};

// Throws bad_input, with the system's reason, if the file cannot be opened.
std::unique_ptr<Source> open_local_file(const std::filesystem::path& path);

// The path that one of `LocalFiles`' names stands for.
std::filesystem::path local_path(const std::string& name);

// Names are paths: absolute, or relative to the working folder. Full names begin with '/' on every system, as
// in /C:/data, so that they mean the same to every worker.
class LocalFiles final : public Files {
 public:
  bool is_file(const std::string& name) const override;
  bool is_folder(const std::string& name) const override;
  std::vector<std::string> list(const std::string& folder) const override;
  std::unique_ptr<Source> open(const std::string& name) const override;
  // Links are not followed.
  std::string full_name(const std::string& name) const override;
  std::string working_folder() const override;
};

}  // namespace traygrid
