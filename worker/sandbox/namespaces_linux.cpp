// The strong sandbox: a file system, process table and network of the runner's own.

#include <fcntl.h>
#include <mntent.h>
#include <net/if.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/socket.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <fstream>
#include <memory>

#include "common/os/disk.hpp"
#include "worker/sandbox/layers_linux.hpp"

namespace traygrid::sandbox {
namespace {

namespace fs = std::filesystem;

void tell_kernel(const fs::path& file, const std::string& text) {
  const Descriptor setting(must(::open(file.c_str(), O_WRONLY | O_CLOEXEC), "open", file));
  must(::write(setting.get(), text.data(), text.size()), "write", file);
}

// An account may map only itself. Root goes by another number inside, since programs such as mpirun refuse
// it.
void unshare_with_own_account(int kinds) {
  const uid_t user = ::geteuid();
  const gid_t group = ::getegid();
  must(::unshare(kinds), "make namespaces");
  if (fs::exists("/proc/self/setgroups")) tell_kernel("/proc/self/setgroups", "deny");
  tell_kernel("/proc/self/uid_map", fmt::format("{} {} 1", user == 0 ? nobody : user, user));
  tell_kernel("/proc/self/gid_map", fmt::format("{} {} 1", user == 0 ? nobody : group, group));
}

// Returns the error number.
int map_all_accounts(const fs::path& process) {
  for (const char* map : {"uid_map", "gid_map"}) {
    std::string lines;
    for (const IdRange& ids : ids_in(map)) lines += fmt::format("{0} {0} {1}\n", ids.first, ids.count);
    const Descriptor file(::open((process / map).c_str(), O_WRONLY));
    if (file.get() < 0 || ::write(file.get(), lines.data(), lines.size()) < 0) return errno;
  }
  return 0;
}

// Only a process that has stayed outside may map more than one.
void unshare_with_all_accounts(int kinds) {
  const fs::path self = fs::canonical("/proc/self");
  Pipe signal;
  const pid_t mapper = must(::fork(), "start a process");
  if (mapper == 0) {
    signal.write_end.close();
    char go = 0;
    std::_Exit(::read(signal.read_end.get(), &go, 1) == 1 ? map_all_accounts(self) : 0);
  }
  must(::unshare(kinds), "make namespaces");
  must(::write(signal.write_end.get(), "!", 1), "map the accounts");
  int status = 0;
  must(TEMP_FAILURE_RETRY(::waitpid(mapper, &status, 0)), "map the accounts");
  if (status != 0) throw unavailable("cannot map the accounts: {}", std::strerror(WEXITSTATUS(status)));
}

// Programs that talk to themselves, as MPI does, need it.
void raise_loopback() {
  const Descriptor socket(must(::socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0), "make a socket"));
  ifreq request{};
  std::strcpy(request.ifr_name, "lo");
  request.ifr_flags = IFF_UP;
  must(::ioctl(socket.get(), SIOCSIFFLAGS, &request), "bring up the loopback interface");
}

// A remount must repeat the flags that the mount came with.
void seal_one(const fs::path& mount) {
  struct statvfs status {};
  if (::statvfs(mount.c_str(), &status) != 0) return;  // Then it is out of the pack's reach too.
  const auto kept = status.f_flag & (ST_NOSUID | ST_NODEV | ST_NOEXEC);
  const int result =
      ::mount(nullptr, mount.c_str(), nullptr, MS_REMOUNT | MS_BIND | MS_RDONLY | kept, nullptr);
  if (result != 0 && errno != EINVAL) must(result, "protect", mount);  // EINVAL: another mount covers it.
}

// Makes a mount read-only, with all mounts under it. Before Linux 5.12 that takes a call for each.
void seal_tree(const fs::path& top) {
  // These are of mount_setattr(2), which glibc declares only since 2.36.
  constexpr int recursive = 0x8000;
  constexpr std::array<std::uint64_t, 4> read_only{1};
  if (::syscall(__NR_mount_setattr, AT_FDCWD, top.c_str(), recursive, read_only.data(), sizeof read_only) ==
      0)
    return;
  const std::unique_ptr<FILE, int (*)(FILE*)> table(::setmntent("/proc/self/mounts", "re"), ::endmntent);
  must(table ? 0 : -1, "list the mounts");
  while (const mntent* mount = ::getmntent(table.get())) {
    if (is_under(mount->mnt_dir, top)) seal_one(mount->mnt_dir);
  }
}

void bind(const fs::path& source, const fs::path& target) {
  must(::mount(source.c_str(), target.c_str(), nullptr, MS_BIND | MS_REC, nullptr), "mount", source);
}

void mount_new(const char* type, const fs::path& target, unsigned long flags, const char* options) {
  fs::create_directories(target);
  must(::mount(type, target.c_str(), type, MS_NOSUID | flags, options), fmt::format("mount {} on", type),
       target);
}

void mount_blank(const fs::path& target) { mount_new("tmpfs", target, MS_NODEV, "mode=755"); }

// A folder can still be passed through, to a place within it.
void close_off(const fs::path& target, const Policy& policy) {
  if (fs::is_directory(target)) return mount_new("tmpfs", target, MS_NODEV, "mode=111");
  const fs::path cover = fs::path(policy.folder) / "closed";
  const Descriptor made(must(::open(cover.c_str(), O_CREAT | O_CLOEXEC, 0), "make", cover));
  bind(cover, target);
}

// Within a folder of the machine's, it is there already.
void make_mount_point(const Place& place, const fs::path& target) {
  if (place.around == Access::read || place.around == Access::write || fs::exists(target)) return;
  const bool is_folder = place.access == Access::scratch || fs::is_directory(place.path);
  fs::create_directories(is_folder ? target : target.parent_path());
  if (!is_folder) write_file(target, "");
}

void mount_place(const Place& place, const fs::path& target, const Policy& policy) {
  make_mount_point(place, target);
  switch (place.access) {
    case Access::none: return mount_blank(target);
    case Access::closed: return close_off(target, policy);
    case Access::temporary: {
      const fs::path own = policy.temporary_folder() / place.path.relative_path();
      fs::create_directories(own);
      return bind(own, target);
    }
    case Access::scratch: return bind(policy.scratch_folder(), target);
    case Access::write:
      if (place.around != Access::read) return bind(place.path, target);
      return bind(fs::path(fmt::format("/proc/self/fd/{}", open_real_path(place.path).get())), target);
    case Access::read: bind(place.path, target); return seal_tree(target);
  }
}

// GPU drivers write to their own part of /proc. Root, if it cannot be left, could write to the rest.
void mount_proc(const fs::path& proc) {
  mount_new("proc", proc, MS_NODEV | MS_NOEXEC, nullptr);
  std::ofstream(proc / "sys/user/max_user_namespaces") << 0;  // They would open up more of the kernel.
  for (const char* part : {"sys", "sysrq-trigger", "irq", "bus"}) {
    if (fs::exists(proc / part)) mount_read_only(proc / part);
  }
}

// The queues that a pack leaves can be found only here. Not every kernel has them.
void mount_message_queues(const fs::path& target) {
  std::error_code read_only;
  if (fs::create_directories(target, read_only) &&
      ::mount("mqueue", target.c_str(), "mqueue", MS_NOSUID | MS_NODEV | MS_NOEXEC, nullptr) != 0)
    fs::remove(target);
}

void make_links(std::map<fs::path, fs::path> links) {
  links.insert({{"/dev/fd", "/proc/self/fd"},
                {"/dev/stdin", "/proc/self/fd/0"},
                {"/dev/stdout", "/proc/self/fd/1"},
                {"/dev/stderr", "/proc/self/fd/2"},
                {"/dev/ptmx", "pts/ptmx"}});
  for (const auto& [name, target] : links) {
    std::error_code already_there;
    fs::create_directories(name.parent_path(), already_there);
    fs::create_symlink(target, name, already_there);
  }
}

}  // namespace

void make_namespaces(const Policy& policy, bool changes_account) {
  const int kinds =
      CLONE_NEWUSER | CLONE_NEWNS | CLONE_NEWPID | CLONE_NEWIPC | (policy.network ? 0 : CLONE_NEWNET);
  changes_account ? unshare_with_all_accounts(kinds) : unshare_with_own_account(kinds);
  must(::mount(nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr), "detach the mounts");
  if (!policy.network) raise_loopback();
}

void mount_read_only(const fs::path& folder) {
  bind(folder, folder);
  seal_tree(fs::canonical(folder));
}

void change_root(const Policy& policy, const View& view) {
  const fs::path root = fs::path(policy.folder) / "root";
  mount_blank(root);
  must(::mount(nullptr, root.c_str(), nullptr, MS_UNBINDABLE, nullptr), "set apart", root);
  for (const Place& place : view.places)
    mount_place(place, place.path == "/" ? root : root / place.path.relative_path(), policy);
  mount_proc(root / "proc");
  mount_new("devpts", root / "dev/pts", MS_NOEXEC, "newinstance,ptmxmode=666");

  if (policy.runs_programs) mount_message_queues(root / fs::path(message_queue_folder).relative_path());
  fs::current_path(root);
  must(::syscall(SYS_pivot_root, ".", "."), "change the root to", root);
  must(::umount2(".", MNT_DETACH), "let go of the old root");
  fs::current_path("/");
  make_links(view.links);
  seal_one("/");
  for (const Place& place : view.places) {
    if (place.access == Access::none || place.access == Access::closed) seal_one(place.path);
  }
}

}  // namespace traygrid::sandbox
