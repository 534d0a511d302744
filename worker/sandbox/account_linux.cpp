#include <fcntl.h>
#include <grp.h>
#include <linux/capability.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <fstream>

#include "common/base/program_folder.hpp"
#include "common/crypto/sha256.hpp"
#include "worker/sandbox/account.hpp"
#include "worker/sandbox/layers_linux.hpp"

namespace traygrid::sandbox {
namespace {

namespace fs = std::filesystem;

// Only root can write to the folder above it, so nobody else can prepare or replace it.
constexpr const char* reachable_folders = "/var/cache/traygrid-packs";

bool has_capabilities(std::initializer_list<int> wanted) {
  __user_cap_header_struct header{.version = _LINUX_CAPABILITY_VERSION_3};
  std::array<__user_cap_data_struct, _LINUX_CAPABILITY_U32S_3> held{};
  ::syscall(SYS_capget, &header, held.data());
  return std::ranges::all_of(wanted, [&](int each) { return (held[0].effective & CAP_TO_MASK(each)) != 0; });
}

bool has_nobody(const char* map) {
  return std::ranges::any_of(
      ids_in(map), [](const IdRange& ids) { return ids.first <= nobody && nobody - ids.first < ids.count; });
}

bool may_set_groups() {
  std::string word;
  std::ifstream("/proc/self/setgroups") >> word;
  return word != "deny";
}

void give_to_packs(const fs::path& folder) {
  fs::create_directories(folder);
  must(::lchown(folder.c_str(), nobody, nobody), "give the account nobody", folder);
}

// Root has made it for packs to fill, as it does a container's volume or a job's output folder. A folder that
// holds anything but our own records stays root's, so that packs gain no hold on what is there.
void give_if_unused(const fs::path& path) {
  std::error_code absent;
  if (fs::canonical(path, absent) != path) return;
  const Descriptor folder = open_real_path(path);
  struct stat status {};
  if (::fstat(folder.get(), &status) != 0 || status.st_uid != 0 || !S_ISDIR(status.st_mode)) return;
  for (const auto& entry : fs::directory_iterator(fmt::format("/proc/self/fd/{}", folder.get()), absent)) {
    if (!entry.path().filename().string().starts_with(".traygrid")) return;
  }
  ::fchownat(folder.get(), "", nobody, status.st_gid, AT_EMPTY_PATH);  // A file server may refuse.
}

void open_way_to(const fs::path& path) {
  for (fs::path step = path.parent_path(); is_under(step, reachable_folders); step = step.parent_path())
    fs::permissions(step, fs::perms::others_exec, fs::perm_options::add);
}

// The installation may lie in root's home. A descriptor leads to a folder without passing those above it.
void keep_way_to_modules() {
  const int folder = ::open(module_folder().c_str(), O_PATH | O_CLOEXEC);
  if (folder >= 0) module_folder() = fmt::format("/proc/self/fd/{}", folder);
}

// A card's device files may be open only to a group, such as render.
std::vector<gid_t> groups_of_gpus() {
  std::vector<gid_t> groups;
  const auto note = [&](const fs::path& device) {
    struct stat status {};
    if (::stat(device.c_str(), &status) == 0 && S_ISCHR(status.st_mode) && status.st_gid != 0 &&
        (status.st_mode & S_IWOTH) == 0)
      groups.push_back(status.st_gid);
  };
  for (const fs::path& device : gpu_devices()) {
    note(device);
    std::error_code no_folder;
    for (const fs::directory_entry& inner : fs::directory_iterator(device, no_folder)) note(inner);
  }
  return groups;
}

}  // namespace

std::vector<IdRange> ids_in(const char* map) {
  std::vector<IdRange> ranges;
  std::ifstream lines(fs::path("/proc/self") / map);
  for (std::uint32_t first = 0, outside = 0, count = 0; lines >> first >> outside >> count;)
    ranges.push_back({first, count});
  if (!lines.is_open()) ranges.push_back({0, UINT32_MAX});  // This kernel has no user namespaces.
  return ranges;
}

// The worker must also be able to end the packs of that account, and to remove their files.
bool packs_change_account() {
  static const bool changes =
      ::geteuid() == 0 && has_nobody("uid_map") && has_nobody("gid_map") && may_set_groups() &&
      has_capabilities({CAP_SETUID, CAP_SETGID, CAP_CHOWN, CAP_DAC_OVERRIDE, CAP_FOWNER, CAP_KILL});
  return changes;
}

bool is_closed_to_packs(const fs::path& folder, bool for_writing) {
  constexpr int to_owner = 6;
  constexpr int to_group = 3;
  struct stat status {};
  if (!packs_change_account() || ::stat(folder.c_str(), &status) != 0) return false;
  const int shift = status.st_uid == nobody ? to_owner : status.st_gid == nobody ? to_group : 0;
  return (status.st_mode >> shift & (for_writing ? S_IWOTH : S_IROTH)) == 0;
}

// In a user namespace, an ordinary account may go by root's number. But it does not own the kernel's files.
bool is_true_root() {
  struct stat status {};
  return ::geteuid() == 0 && ::stat("/proc", &status) == 0 && status.st_uid == 0;
}

fs::path make_reachable_folder(const fs::path& data) {
  constexpr std::size_t name_length = 12;
  fs::path folder =
      fs::path(reachable_folders) / sha256(fs::weakly_canonical(data).string()).substr(0, name_length);
  fs::create_directories(folder);
  fs::permissions(folder, fs::perms::owner_all | fs::perms::others_exec);
  return folder;
}

void create_files_like(const fs::path& folder) {
  struct stat status {};
  if (::stat(folder.c_str(), &status) == 0) ::umask(~status.st_mode & (S_IRWXG | S_IRWXO));
}

std::vector<gid_t> prepare_for_nobody(const Policy& policy, const View& view) {
  ::umask(S_IWGRP | S_IWOTH);  // The folders that lead to the view's places must let it through.
  give_to_packs(policy.scratch_folder());
  give_to_packs(policy.temporary_folder());
  for (const std::string& path : policy.writable) give_if_unused(path);
  for (const Place& place : view.places) {
    if (place.access == Access::temporary)
      give_to_packs(policy.temporary_folder() / place.path.relative_path());
    open_way_to(place.path);
  }
  if (policy.method == Method::landlock && !policy.runs_programs) keep_way_to_modules();
  return policy.gpus ? groups_of_gpus() : std::vector<gid_t>();
}

void become_nobody(const std::vector<gid_t>& groups) {
  must(::setgroups(groups.size(), groups.data()), "leave root's groups");
  must(::setresgid(nobody, nobody, nobody), "change the group");
  must(::setresuid(nobody, nobody, nobody), "change the account");
}

}  // namespace traygrid::sandbox
