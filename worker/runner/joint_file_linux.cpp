// Writes to one file take turns, which on a disk costs nothing. In memory-backed storage they would be the
// slowest step of a job, so there several threads fill the file through mappings.
#include <fcntl.h>
#include <linux/magic.h>
#include <sys/mman.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "common/base/error.hpp"
#include "common/os/spawn_linux.hpp"
#include "kernels/devices/parallel.hpp"
#include "worker/runner/joint_file.hpp"

namespace traygrid::runner {
namespace {

constexpr std::size_t piece_bytes = 2 << 20;

class JointFile {
 public:
  explicit JointFile(const std::filesystem::path& path)
      : path_(path), file_(::open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666)) {
    if (file_.get() < 0) throw failure();
  }

  bool is_in_memory() const {
    struct statfs system {};
    return ::fstatfs(file_.get(), &system) == 0 && system.f_type == TMPFS_MAGIC;
  }

  void write(std::uint64_t offset, std::span<const std::byte> bytes) const {
    while (!bytes.empty()) {
      const ssize_t count = ::pwrite(file_.get(), bytes.data(), bytes.size(), static_cast<off_t>(offset));
      if (count < 0 && errno == EINTR) continue;
      if (count < 0) throw failure();
      offset += count;
      bytes = bytes.subspan(count);
    }
  }

  // The pages are claimed first, so that a lack of room is an answer and not a signal.
  bool write_mapped(std::uint64_t offset, std::span<const std::byte> bytes) const {
    const std::size_t lead = offset % ::sysconf(_SC_PAGESIZE);
    const std::size_t size = lead + bytes.size();
    void* pages =
        ::mmap(nullptr, size, PROT_WRITE, MAP_SHARED, file_.get(), static_cast<off_t>(offset - lead));
    if (pages == MAP_FAILED) return false;
    const bool claimed = ::madvise(pages, size, MADV_POPULATE_WRITE) == 0;
    if (claimed) std::ranges::copy(bytes, static_cast<std::byte*>(pages) + lead);
    ::munmap(pages, size);
    return claimed;
  }

 private:
  Error failure() const {
    return unavailable("cannot write {}: {}", path_.string(), std::generic_category().message(errno));
  }

  std::filesystem::path path_;
  Descriptor file_;
};

}  // namespace

void write_into(const std::filesystem::path& path, std::uint64_t offset, std::span<const std::byte> bytes,
                int threads) {
  const JointFile file(path);
  const auto pieces = static_cast<int>((bytes.size() + piece_bytes - 1) / piece_bytes);
  if (std::min(threads, pieces) < 2 || !file.is_in_memory()) return file.write(offset, bytes);
  file.write(offset + bytes.size() - 1, bytes.last(1));  // A mapping cannot lengthen it.
  parallel_for(threads, pieces, [&](int index, int /*thread*/) {
    const std::size_t start = index * piece_bytes;
    const auto piece = bytes.subspan(start, std::min(piece_bytes, bytes.size() - start));
    if (!file.write_mapped(offset + start, piece)) file.write(offset + start, piece);
  });
}

}  // namespace traygrid::runner
