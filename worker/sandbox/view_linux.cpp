// Which files a sandbox shows, whatever the method.

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "common/os/host.hpp"
#include "worker/sandbox/layers_linux.hpp"

namespace traygrid::sandbox {
namespace {

namespace fs = std::filesystem;

constexpr std::array system_folders{"/usr",   "/bin", "/sbin", "/lib", "/lib32",
                                    "/lib64", "/etc", "/opt",  "/sys", "/nix/store"};
constexpr std::array temporary_folders{"/var/tmp", "/dev/shm"};
constexpr std::array desktop_folders{"/dev", "/run/user", "/run/dbus", "/tmp/.X11-unix"};
constexpr const char* packaged_settings = "/etc/traygrid";
constexpr std::array plain_devices{"/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom"};
constexpr std::array gpu_device_prefixes{"nvidia", "dri", "kfd", "dxg"};

class Survey {
 public:
  void add(const fs::path& path, Access access) {
    std::error_code absent;
    const fs::path real = fs::canonical(path, absent);
    if (absent) return;
    places_[real] = access;
    if (real != path && access != Access::none && access != Access::closed) links_[path] = real;
  }

  void add_real(const fs::path& path, Access access) {
    std::error_code absent;
    if (fs::canonical(path, absent) == path) places_[path] = access;
  }

  void add_all(const auto& paths, Access access) {
    for (const auto& path : paths) add(path, access);
  }

  View finish() const {
    View view{.links = links_};
    for (const auto& [path, access] : places_) {
      Place around{"/", Access::none};
      for (const Place& outer : view.places) {
        if (is_under(path, outer.path)) around = outer;
      }
      const bool is_in_temporary = around.access == Access::temporary;
      if (access == (is_in_temporary ? Access::none : around.access)) continue;
      if (access == Access::closed && around.access != Access::read) continue;
      // The folders on the way to it are blank and sealed, so that no pack can leave anything among them.
      if (is_in_temporary && path.parent_path() != around.path)
        view.places.push_back({around.path / *path.lexically_relative(around.path).begin(), Access::none});
      view.places.push_back({path, access, around.access});
    }
    return view;
  }

 private:
  std::map<fs::path, Access> places_;
  std::map<fs::path, fs::path> links_;
};

// Drivers that are not installed in the usual places.
void add_libraries(Survey& survey) {
  for (const char* variable : {"LD_LIBRARY_PATH", "OCL_ICD_VENDORS"}) {
    const std::string list = environment_variable(variable).value_or("") + ':';
    for (std::size_t start = 0, end = 0; (end = list.find(':', start)) != std::string::npos;
         start = end + 1) {
      if (list[start] == '/') survey.add(list.substr(start, end - start), Access::read);
    }
  }
}

bool is_shared(const fs::path& path, const Policy& policy) {
  return std::ranges::any_of(policy.readable,
                             [&](const std::string& share) { return is_under(path, share); });
}

std::vector<fs::path> real_paths_of(const std::vector<std::string>& paths) {
  std::vector<fs::path> found;
  for (const std::string& path : paths) {
    std::error_code absent;
    if (fs::path real = fs::canonical(path, absent); !absent) found.push_back(std::move(real));
  }
  return found;
}

bool is_under_any(const fs::path& path, const std::vector<fs::path>& folders) {
  return std::ranges::any_of(folders, [&](const fs::path& folder) { return is_under(path, folder); });
}

// A home may lie in a system folder. But system accounts name such folders themselves as their homes.
void hide_home(Survey& survey, const Policy& policy) {
  const fs::path home = environment_variable("HOME").value_or("/");
  if (home != "/" && ::access(home.c_str(), W_OK) == 0 && !is_shared(home, policy))
    survey.add(home, Access::none);
}

// Where all of / is shared, nothing can be added at the top.
fs::path short_path_in(const View& view) {
  const fs::path usual = "/pack";
  const bool is_taken = std::ranges::any_of(
      view.places, [&](const Place& place) { return place.path == "/" || is_under(place.path, usual); });
  const bool is_linked =
      std::ranges::any_of(view.links, [&](const auto& link) { return is_under(link.first, usual); });
  return is_taken || is_linked ? "/dev/pack" : usual;
}

}  // namespace

bool is_under(const fs::path& path, const fs::path& folder) {
  return std::mismatch(folder.begin(), folder.end(), path.begin(), path.end()).first == folder.end();
}

// Every card, so that they are numbered as outside.
std::vector<fs::path> gpu_devices() {
  std::vector<fs::path> devices;
  for (const fs::directory_entry& device : fs::directory_iterator("/dev")) {
    const std::string name = device.path().filename().string();
    if (std::ranges::any_of(gpu_device_prefixes,
                            [&](const char* prefix) { return name.starts_with(prefix); }))
      devices.push_back(device);
  }
  return devices;
}

Descriptor open_real_path(const fs::path& path) {
  Descriptor file(must(::open(path.c_str(), O_PATH | O_CLOEXEC), "open", path));
  if (fs::read_symlink(fmt::format("/proc/self/fd/{}", file.get())) != path)
    throw unavailable("{} has been moved, or replaced by a link", path.string());
  return file;
}

// Of two words on one path, the later counts.
View view_for(const Policy& policy) {
  const std::vector<fs::path> shares = real_paths_of(policy.readable);
  Survey survey;
  survey.add_all(system_folders, Access::read);
  for (const std::string& path : policy.private_files) {
    if (!is_under_any(path, shares)) survey.add_real(path, Access::closed);
  }
  survey.add_all(desktop_folders, Access::none);
  survey.add_all(plain_devices, Access::write);
  if (policy.method == Method::namespaces) {
    survey.add_all(temporary_folders, Access::temporary);
    if (!is_shared("/tmp", policy)) survey.add("/tmp", Access::temporary);
  }
  if (policy.network) survey.add("/etc/resolv.conf", Access::read);  // It is often a link into /run.
  if (policy.gpus) survey.add_all(gpu_devices(), Access::write);
  if (policy.gpus || !policy.runs_programs) add_libraries(survey);
  hide_home(survey, policy);
  survey.add_all(policy.readable, Access::read);
  const bool moves_scratch = policy.method == Method::namespaces && policy.runs_programs;
  for (const std::string& path : policy.writable) {
    if (moves_scratch && path == policy.scratch_folder()) continue;
    // The agent names a folder in a share by its real path. A link there is some pack's doing.
    is_under_any(path, shares) ? survey.add_real(path, Access::write) : survey.add(path, Access::write);
  }
  survey.add(packaged_settings, Access::none);
  survey.add_all(policy.hidden, Access::none);
  View view = survey.finish();
  if (moves_scratch) view.places.push_back({short_path_in(view), Access::scratch});
  return view;
}

}  // namespace traygrid::sandbox
