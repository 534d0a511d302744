#include <fcntl.h>
#include <linux/magic.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>

#include "common/base/error.hpp"
#include "common/os/flush.hpp"
#include "common/os/spawn_linux.hpp"

namespace traygrid {

void flush_file_system(const std::filesystem::path& folder) {
  const Descriptor handle(::open(folder.c_str(), O_RDONLY | O_CLOEXEC));
  if (handle.get() < 0 || ::syncfs(handle.get()) != 0)
    throw unavailable("cannot write {} to disk: {}", folder.string(), std::generic_category().message(errno));
}

bool is_on_local_disk(const std::filesystem::path& folder) {
  constexpr std::uint32_t zfs_magic = 0x2fc12fc1;
  constexpr std::array<std::uint32_t, 7> kinds{
      BTRFS_SUPER_MAGIC, EXT4_SUPER_MAGIC, F2FS_SUPER_MAGIC, OVERLAYFS_SUPER_MAGIC,
      TMPFS_MAGIC,       XFS_SUPER_MAGIC,  zfs_magic};
  struct statfs system {};
  return ::statfs(folder.c_str(), &system) == 0 &&
         std::ranges::count(kinds, static_cast<std::uint32_t>(system.f_type)) > 0;
}

std::string_view network_file_system_of(const std::filesystem::path& folder) {
  constexpr std::array<std::pair<std::uint32_t, std::string_view>, 9> kinds{{{NFS_SUPER_MAGIC, "NFS"},
                                                                             {CIFS_SUPER_MAGIC, "SMB"},
                                                                             {SMB2_SUPER_MAGIC, "SMB"},
                                                                             {CEPH_SUPER_MAGIC, "CephFS"},
                                                                             {AFS_SUPER_MAGIC, "AFS"},
                                                                             {AFS_FS_MAGIC, "AFS"},
                                                                             {0x0bd00bd0, "Lustre"},
                                                                             {0x47504653, "GPFS"},
                                                                             {0x19830326, "BeeGFS"}}};
  struct statfs system {};
  ::statfs(folder.c_str(), &system);
  for (const auto& [magic, name] : kinds) {
    if (magic == static_cast<std::uint32_t>(system.f_type)) return name;
  }
  return {};
}

}  // namespace traygrid
