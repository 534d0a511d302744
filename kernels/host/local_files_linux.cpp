#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

#include "common/base/error.hpp"
#include "kernels/host/local_files.hpp"

namespace traygrid {
namespace {

std::string system_reason() { return std::generic_category().message(errno); }

class Descriptor {
 public:
  // Without O_NONBLOCK, opening a named pipe would wait for a writer.
  explicit Descriptor(const std::string& path)
      : number_(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
    if (number_ < 0) throw bad_input("cannot open {}: {}", path, system_reason());
  }
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() { ::close(number_); }

  int number() const { return number_; }

 private:
  int number_;
};

class LocalSource final : public Source {
 public:
  explicit LocalSource(std::string path) : path_(std::move(path)), file_(path_) {
    struct stat status = {};
    if (::fstat(file_.number(), &status) != 0)
      throw unavailable("cannot read {}: {}", path_, system_reason());
    if (S_ISDIR(status.st_mode)) throw bad_input("{} is a folder, where a file is needed", path_);
    if (!S_ISREG(status.st_mode)) throw bad_input("{} is a pipe or a device: save it to a file first", path_);
    size_ = status.st_size;
  }

  std::uint64_t size() const override { return size_; }

  void read(std::uint64_t offset, std::span<std::byte> bytes) const override {
    while (!bytes.empty()) {
      const ssize_t count = ::pread(file_.number(), bytes.data(), bytes.size(), static_cast<off_t>(offset));
      if (count < 0 && errno == EINTR) continue;
      if (count < 0) throw unavailable("cannot read {}: {}", path_, system_reason());
      if (count == 0)
        throw bad_input("{} is cut short: it ends before byte {}", path_, offset + bytes.size());
      offset += count;
      bytes = bytes.subspan(count);
    }
  }

 private:
  std::string path_;
  Descriptor file_;
  std::uint64_t size_ = 0;
};

}  // namespace

std::unique_ptr<Source> open_local_file(const std::filesystem::path& path) {
  return std::make_unique<LocalSource>(path.string());
}

}  // namespace traygrid
