// Preloaded, it makes each folder seem to lie on NFS.
#include <linux/magic.h>
#include <sys/vfs.h>

int statfs(const char* path, struct statfs* system) {
  *system = (struct statfs){.f_type = path != 0 ? NFS_SUPER_MAGIC : 0};
  return 0;
}
