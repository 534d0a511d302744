#include <fcntl.h>
#include <linux/magic.h>
#include <sys/vfs.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstdint>

#include "cli/submit/writers.hpp"
#include "common/os/spawn_linux.hpp"

namespace traygrid::cli {

// The kernel grants a read lease only then, and only to the file's owner. Closing gives it back. A writer
// that comes in that moment raises a signal here, so one is chosen that is ignored. On overlayfs, a lease
// does not see mappings.
bool has_no_writers(const std::string& path) {
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  struct statfs system {};
  return file.get() >= 0 && ::fstatfs(file.get(), &system) == 0 && system.f_type != OVERLAYFS_SUPER_MAGIC &&
         ::fcntl(file.get(), F_SETSIG, SIGURG) == 0 && ::fcntl(file.get(), F_SETLEASE, F_RDLCK) == 0;
}

// A file server refuses leases for reasons of its own. Opening the file makes NFS look at it anew.
Writers writers_of(const std::string& path) {
  constexpr std::uint32_t zfs_magic = 0x2fc12fc1;
  constexpr std::array<std::uint32_t, 9> local_kinds{
      BTRFS_SUPER_MAGIC,     EXFAT_SUPER_MAGIC, EXT4_SUPER_MAGIC, F2FS_SUPER_MAGIC, MSDOS_SUPER_MAGIC,
      OVERLAYFS_SUPER_MAGIC, TMPFS_MAGIC,       XFS_SUPER_MAGIC,  zfs_magic};
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  struct statfs system {};
  if (file.get() < 0 || ::statfs(path.c_str(), &system) != 0 ||
      std::ranges::count(local_kinds, static_cast<std::uint32_t>(system.f_type)) == 0 ||
      ::fcntl(file.get(), F_SETSIG, SIGURG) != 0)
    return Writers::unknown;
  if (::fcntl(file.get(), F_SETLEASE, F_RDLCK) == 0) return Writers::none;
  return errno == EAGAIN ? Writers::some : Writers::unknown;
}

bool times_show_new_writers(const std::string& path) {
  constexpr std::array<std::uint32_t, 4> kinds{BTRFS_SUPER_MAGIC, EXT4_SUPER_MAGIC, F2FS_SUPER_MAGIC,
                                               XFS_SUPER_MAGIC};
  struct statfs system {};
  return ::statfs(path.c_str(), &system) == 0 &&
         std::ranges::count(kinds, static_cast<std::uint32_t>(system.f_type)) > 0;
}

}  // namespace traygrid::cli
