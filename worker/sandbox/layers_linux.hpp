// The parts of which Linux's sandboxes are made. Each throws if the system refuses.
#pragma once

#include <cerrno>
#include <cstring>
#include <map>

#include "common/base/error.hpp"
#include "common/os/spawn_linux.hpp"
#include "worker/sandbox/policy.hpp"

namespace traygrid::sandbox {

// Passes on the result of a system call, unless that tells of a failure.
template <typename Number>
Number must(Number result, std::string_view action, const std::filesystem::path& path = {}) {
  if (result >= 0) return result;
  const char* reason = std::strerror(errno);
  throw unavailable("cannot {}{}{}: {}", action, path.empty() ? "" : " ", path.string(), reason);
}

// A temporary place shows a new folder of the sandbox's own, and a scratch place the scratch folder. One that
// is closed cannot be opened, while `none` looks like an empty folder.
enum class Access { read, write, temporary, scratch, closed, none };

inline constexpr const char* message_queue_folder = "/dev/mqueue";

// Holds for all that is under the path, down to the next place.
struct Place {
  std::filesystem::path path;
  Access access;
  Access around = Access::none;
};

struct View {
  std::vector<Place> places;  // By their real paths, outer ones first. Each differs from the one around it.
  std::map<std::filesystem::path, std::filesystem::path> links;  // Other names that places go by.
};

View view_for(const Policy& policy);
bool is_under(const std::filesystem::path& path, const std::filesystem::path& folder);

std::vector<std::filesystem::path> gpu_devices();
// Throws if a link has come to lie on the way, as another pack could arrange within a share.
Descriptor open_real_path(const std::filesystem::path& path);

// The number of that account, and of its group.
inline constexpr uid_t nobody = 65534;

struct IdRange {
  std::uint32_t first = 0;
  std::uint32_t count = 0;
};
// The accounts or groups that exist for this process, by its "uid_map" or "gid_map".
std::vector<IdRange> ids_in(const char* map);
bool is_true_root();
// Gives it the sandbox's folders, and returns the groups that it needs.
std::vector<gid_t> prepare_for_nobody(const Policy& policy, const View& view);
void become_nobody(const std::vector<gid_t>& groups);

// The next child is the first process of the new PID namespace.
void make_namespaces(const Policy& policy, bool changes_account);
// Call it within them.
void limit_processes_of_namespace();
// Whatever is opened through the path from now on cannot be changed.
void mount_read_only(const std::filesystem::path& folder);
// In that child: makes the view its whole file system.
void change_root(const Policy& policy, const View& view);

void restrict_files(const Policy& policy, const View& view);
// False where Landlock is too old for that.
bool restrict_abstract_sockets();
int landlock_version();

enum class LocalSockets { allowed, unconnected, refused };
void restrict_calls(const Policy& policy, LocalSockets local_sockets);

// Opens blobs for the other end of `channel`, until that closes.
void serve_blobs(const Descriptor& channel, const Descriptor& blob_folder, std::istream& list);
void get_blobs_from(Descriptor channel);

}  // namespace traygrid::sandbox
