// Writes to one file take turns, which on a disk costs nothing. In memory-backed storage they would be the
// slowest step of a job, so there several threads fill the file through mappings, in huge pages if they can.
#include <fcntl.h>
#include <linux/magic.h>
#include <sys/mman.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <memory>

#include "common/base/error.hpp"
#include "common/os/spawn_linux.hpp"
#include "kernels/devices/parallel.hpp"
#include "worker/runner/app/joint_file.hpp"

namespace traygrid::runner {
namespace {

constexpr std::uint64_t huge_page_bytes = 2 << 20;
// Mapping and collapsing make all threads wait for each other, so each takes several huge pages at a time.
constexpr std::uint64_t piece_bytes = 8 * huge_page_bytes;
constexpr int collapse_advice = 25;  // MADV_COLLAPSE, which Linux has since 6.1.
constexpr int populate_advice = 23;  // MADV_POPULATE_WRITE, since 5.14.

// One piece of a file, at an address where a huge page fits.
class MappedPiece {
 public:
  MappedPiece(int file, std::uint64_t first)
      : room_(::mmap(nullptr, room_bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)) {
    if (room_ == MAP_FAILED) return;
    void* place = room_;
    std::size_t space = room_bytes;
    place = ::mmap(std::align(huge_page_bytes, piece_bytes, place, space), piece_bytes,
                   PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, file, static_cast<off_t>(first));
    if (place != MAP_FAILED) start_ = static_cast<std::byte*>(place);
  }
  MappedPiece(const MappedPiece&) = delete;
  MappedPiece& operator=(const MappedPiece&) = delete;
  ~MappedPiece() {
    if (room_ != MAP_FAILED) ::munmap(room_, room_bytes);
  }

  bool make_pages(std::uint64_t offset, std::uint64_t size) const {
    if (start_ == nullptr) return false;
    // The system makes a huge page only where there is a small one already.
    const std::uint64_t first = (offset + huge_page_bytes - 1) / huge_page_bytes * huge_page_bytes;
    std::uint64_t end = first;
    while (end + huge_page_bytes <= offset + size && claim(end, end + 1)) end += huge_page_bytes;
    if (end > first) ::madvise(start_ + first, end - first, collapse_advice);
    return claim(offset - offset % ::sysconf(_SC_PAGESIZE), offset + size);
  }

  // The pages are claimed first, so that a lack of room is an answer and not a signal.
  bool write(std::uint64_t offset, std::span<const std::byte> bytes) const {
    if (!make_pages(offset, bytes.size())) return false;
    std::ranges::copy(bytes, start_ + offset);
    return true;
  }

 private:
  static constexpr std::size_t room_bytes = piece_bytes + huge_page_bytes;

  bool claim(std::uint64_t first, std::uint64_t end) const {
    return ::madvise(start_ + first, end - first, populate_advice) == 0;
  }

  void* room_;
  std::byte* start_ = nullptr;
};

std::uint32_t file_system_of(const std::filesystem::path& file) {
  struct statfs system {};
  return ::statfs(file.parent_path().c_str(), &system) == 0 ? system.f_type : 0;
}

class JointFile {
 public:
  // Unless it writes through, an NFS client may send whole pages, and so blank the end of a neighbour's
  // range.
  explicit JointFile(const std::filesystem::path& path)
      : path_(path),
        system_(file_system_of(path)),
        file_(::open(path.c_str(), O_RDWR | O_CLOEXEC | (system_ == NFS_SUPER_MAGIC ? O_DSYNC : 0))) {
    if (file_.get() < 0) throw failure();
  }

  bool is_in_memory() const { return system_ == TMPFS_MAGIC; }

  void sync() const {
    if (::fsync(file_.get()) != 0) throw failure();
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

  bool lengthen_to(std::uint64_t size) const {
    return ::fallocate(file_.get(), 0, static_cast<off_t>(size - 1), 1) == 0;
  }
  void make_piece(std::uint64_t piece) const {
    MappedPiece(file_.get(), piece * piece_bytes).make_pages(0, piece_bytes);
  }

  // `bytes` lie within one piece.
  void write_mapped(std::uint64_t offset, std::span<const std::byte> bytes) const {
    const std::uint64_t lead = offset % piece_bytes;
    if (!MappedPiece(file_.get(), offset - lead).write(lead, bytes)) write(offset, bytes);
  }

 private:
  Error failure() const {
    return unavailable("cannot write {}: {}", path_.string(), std::generic_category().message(errno));
  }

  std::filesystem::path path_;
  std::uint32_t system_;
  Descriptor file_;
};

}  // namespace

bool keeps_joint_writes(const std::filesystem::path& path) {
  constexpr std::uint32_t zfs = 0x2fc12fc1;
  constexpr std::uint32_t lustre = 0x0bd00bd0;
  constexpr std::uint32_t gpfs = 0x47504653;
  constexpr std::array<std::uint32_t, 11> known{TMPFS_MAGIC,
                                                EXT4_SUPER_MAGIC,
                                                XFS_SUPER_MAGIC,
                                                BTRFS_SUPER_MAGIC,
                                                F2FS_SUPER_MAGIC,
                                                OVERLAYFS_SUPER_MAGIC,
                                                NFS_SUPER_MAGIC,
                                                CEPH_SUPER_MAGIC,
                                                zfs,
                                                lustre,
                                                gpfs};
  return std::ranges::count(known, file_system_of(path)) > 0;
}

bool lies_in_memory(const std::filesystem::path& path) { return file_system_of(path) == TMPFS_MAGIC; }

bool can_write_into(const std::filesystem::path& path) {
  return Descriptor(::open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666)).get() >= 0;
}

void sync_joint_file(const std::filesystem::path& path) { JointFile(path).sync(); }

void make_pages(const std::filesystem::path& path, std::uint64_t first, std::uint64_t end, int threads) {
  const JointFile file(path);
  const std::uint64_t first_piece = first / piece_bytes;
  const std::uint64_t end_piece = end / piece_bytes;
  if (first_piece >= end_piece || !file.is_in_memory() || !file.lengthen_to(end_piece * piece_bytes)) return;
  parallel_for(threads, static_cast<int>(end_piece - first_piece),
               [&](int piece, int /*thread*/) { file.make_piece(first_piece + piece); });
}

void write_into(const std::filesystem::path& path, std::uint64_t offset, std::span<const std::byte> bytes,
                int threads) {
  const JointFile file(path);
  if (bytes.size() < huge_page_bytes || !file.is_in_memory()) return file.write(offset, bytes);
  const std::uint64_t end = offset + bytes.size();
  const std::uint64_t origin = offset - offset % piece_bytes;
  file.write(end - 1, bytes.last(1));  // A mapping cannot lengthen it.
  const auto pieces = static_cast<int>((end - origin + piece_bytes - 1) / piece_bytes);
  parallel_for(threads, pieces, [&](std::uint64_t piece, int /*thread*/) {
    const std::uint64_t first = std::max(offset, origin + piece * piece_bytes);
    const std::uint64_t stop = std::min(end, origin + (piece + 1) * piece_bytes);
    file.write_mapped(first, bytes.subspan(first - offset, stop - first));
  });
}

}  // namespace traygrid::runner
