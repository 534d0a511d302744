// The sandbox for systems that forbid namespaces: all files stay where they are, but few can be opened.

#include <fcntl.h>
#include <linux/landlock.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>

#include "worker/sandbox/layers_linux.hpp"

namespace traygrid::sandbox {
namespace {

namespace fs = std::filesystem;

// The system's headers may be older than its kernel, so what came after version 2 is spelt out here.
struct Ruleset {
  std::uint64_t files = 0;
  std::uint64_t network = 0;
  std::uint64_t scopes = 0;
};
constexpr std::uint64_t truncate_right = 1 << 14;
constexpr std::uint64_t abstract_socket_scope = 1 << 0;
constexpr std::uint64_t signal_scope = 1 << 1;
constexpr int version_with_moves = 2;
constexpr int version_with_truncation = 3;
constexpr int version_with_scopes = 6;

constexpr std::uint64_t reading =
    LANDLOCK_ACCESS_FS_EXECUTE | LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_READ_DIR;
constexpr std::uint64_t writing = LANDLOCK_ACCESS_FS_WRITE_FILE | truncate_right;
constexpr std::uint64_t everything = 2 * truncate_right - 1;

class Rules {
 public:
  explicit Rules(const Ruleset& ruleset)
      : handled_(ruleset.files),
        handle_(static_cast<int>(
            must(::syscall(__NR_landlock_create_ruleset, &ruleset, sizeof ruleset, 0), "use Landlock"))) {}

  void allow(const fs::path& path, std::uint64_t rights) const {
    const Descriptor file(::open(path.c_str(), O_PATH | O_NOFOLLOW | O_CLOEXEC));
    if (file.get() >= 0) allow(file, path, rights);
  }

  void allow(const Descriptor& file, const fs::path& path, std::uint64_t rights) const {
    struct stat status {};
    must(::fstat(file.get(), &status), "look at", path);
    if (!S_ISDIR(status.st_mode)) rights &= (reading | writing) & ~LANDLOCK_ACCESS_FS_READ_DIR;
    const landlock_path_beneath_attr rule{.allowed_access = rights & handled_, .parent_fd = file.get()};
    must(::syscall(__NR_landlock_add_rule, handle_.get(), LANDLOCK_RULE_PATH_BENEATH, &rule, 0), "open up",
         path);
  }

  // Landlock only adds rights. So a folder that holds a place with fewer is opened up entry by entry.
  void allow_around(const fs::path& path, std::uint64_t rights, const std::vector<fs::path>& holes) const {
    if (std::ranges::count(holes, path) > 0) return;
    std::vector<fs::path> within;
    std::ranges::copy_if(holes, std::back_inserter(within),
                         [&](const fs::path& hole) { return is_under(hole, path); });
    std::error_code unreadable;
    if (within.empty()) {
      const bool is_writable_folder =
          rights == everything && fs::is_directory(fs::symlink_status(path, unreadable));
      return is_writable_folder ? allow(open_real_path(path), path, rights) : allow(path, rights);
    }
    if (std::ranges::none_of(within,
                             [&](const fs::path& hole) { return fs::is_directory(hole, unreadable); }))
      allow(path, LANDLOCK_ACCESS_FS_READ_DIR);
    for (const fs::directory_entry& entry : fs::directory_iterator(path, unreadable))
      allow_around(entry, rights, within);
  }

  void enforce() const { must(::syscall(__NR_landlock_restrict_self, handle_.get(), 0), "enforce Landlock"); }

 private:
  std::uint64_t handled_;
  Descriptor handle_;
};

std::vector<fs::path> holes_in(const Place& place, const View& view) {
  std::vector<fs::path> holes;
  for (const Place& inner : view.places) {
    if (inner.access != Access::write && inner.access != place.access && is_under(inner.path, place.path))
      holes.push_back(inner.path);
  }
  return holes;
}

// The programs of a command each need their own part of /proc, so all of it is open to them. An app needs
// only its own, and so cannot read what others were started with.
void allow_proc(const Rules& rules, const Policy& policy) {
  const std::uint64_t own_rights =
      policy.gpus ? reading | writing : reading;  // CUDA names its threads there.
  if (policy.runs_programs) return rules.allow("/proc", own_rights);
  for (const fs::directory_entry& entry : fs::directory_iterator("/proc")) {
    if (std::isdigit(entry.path().filename().c_str()[0]) == 0) rules.allow(entry, reading);
  }
  // It stays open, or the kernel could drop the folder and make another, which the rule would not know.
  static const Descriptor own(must(::open("/proc/self", O_PATH | O_CLOEXEC), "open /proc/self"));
  rules.allow(own, "/proc/self", own_rights);
}

}  // namespace

int landlock_version() {
  return static_cast<int>(
      ::syscall(__NR_landlock_create_ruleset, nullptr, 0, LANDLOCK_CREATE_RULESET_VERSION));
}

void restrict_files(const Policy& policy, const View& view) {
  const int version = must(landlock_version(), "use Landlock");
  if (version < version_with_moves) throw unavailable("this kernel's Landlock is older than Linux 5.19's");
  const Rules rules({.files = version < version_with_truncation ? everything & ~truncate_right : everything,
                     .scopes = version < version_with_scopes ? 0 : abstract_socket_scope | signal_scope});
  for (const Place& place : view.places) {
    if (place.access == Access::read || place.access == Access::write)
      rules.allow_around(place.path, place.access == Access::read ? reading : everything,
                         holes_in(place, view));
  }
  rules.allow(policy.temporary_folder(), everything);
  allow_proc(rules, policy);
  rules.enforce();
}

bool restrict_abstract_sockets() {
  if (landlock_version() < version_with_scopes) return false;
  Rules({.scopes = abstract_socket_scope}).enforce();
  return true;
}

}  // namespace traygrid::sandbox
