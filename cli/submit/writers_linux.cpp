#include <fcntl.h>
#include <linux/magic.h>
#include <sys/vfs.h>

#include <algorithm>
#include <array>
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

bool times_show_new_writers(const std::string& path) {
  constexpr std::array<std::uint32_t, 4> kinds{BTRFS_SUPER_MAGIC, EXT4_SUPER_MAGIC, F2FS_SUPER_MAGIC,
                                               XFS_SUPER_MAGIC};
  struct statfs system {};
  return ::statfs(path.c_str(), &system) == 0 &&
         std::ranges::count(kinds, static_cast<std::uint32_t>(system.f_type)) > 0;
}

}  // namespace traygrid::cli
