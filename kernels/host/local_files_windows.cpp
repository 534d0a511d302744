#include "common/base/error.hpp"
#include "common/os/api_windows.hpp"
#include "kernels/host/local_files.hpp"

namespace traygrid {
namespace {

class WindowsSource final : public LocalSource {
 public:
  explicit WindowsSource(const std::filesystem::path& path)
      : LocalSource(path.string()), file_(open_existing(path, GENERIC_READ)) {
    if (!file_) throw bad_input("cannot open {}: {}", path_, error_text());
    if (::GetFileType(file_.get()) != FILE_TYPE_DISK)
      throw bad_input("{} is a pipe or a device: save it to a file first", path_);
    FILE_STANDARD_INFO about{};
    if (::GetFileInformationByHandleEx(file_.get(), FileStandardInfo, &about, sizeof about) == 0)
      throw unavailable("cannot read {}: {}", path_, error_text());
    if (about.Directory != 0) throw bad_input("{} is a folder, where a file is needed", path_);
    size_ = about.EndOfFile.QuadPart;
  }

 private:
  std::size_t read_some(std::uint64_t offset, std::span<std::byte> bytes) const override {
    const std::ptrdiff_t count = read_some_at(file_.get(), offset, bytes);
    if (count < 0) throw unavailable("cannot read {}: {}", path_, error_text());
    return count;
  }

  Handle file_;
};

}  // namespace

std::unique_ptr<Source> open_local_file(const std::filesystem::path& path) {
  return std::make_unique<WindowsSource>(path);
}

}  // namespace traygrid
