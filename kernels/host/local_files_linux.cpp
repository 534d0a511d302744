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

class LinuxSource final : public LocalSource {
 public:
  explicit LinuxSource(std::string path) : LocalSource(std::move(path)), file_(path_) {
    struct stat status = {};
    if (::fstat(file_.number(), &status) != 0)
      throw unavailable("cannot read {}: {}", path_, system_reason());
    if (S_ISDIR(status.st_mode)) throw bad_input("{} is a folder, where a file is needed", path_);
    if (!S_ISREG(status.st_mode)) throw bad_input("{} is a pipe or a device: save it to a file first", path_);
    size_ = status.st_size;
  }

 private:
  std::size_t read_some(std::uint64_t offset, std::span<std::byte> bytes) const override {
    const ssize_t count =
        TEMP_FAILURE_RETRY(::pread(file_.number(), bytes.data(), bytes.size(), static_cast<off_t>(offset)));
    if (count < 0) throw unavailable("cannot read {}: {}", path_, system_reason());
    return count;
  }

  Descriptor file_;
};

}  // namespace

std::unique_ptr<Source> open_local_file(const std::filesystem::path& path) {
  return std::make_unique<LinuxSource>(path.string());
}

}  // namespace traygrid
