#include <fmt/format.h>
#include <unistd.h>

#include <fstream>

#include "common/base/program_folder.hpp"
#include "common/crypto/sha256.hpp"
#include "worker/sandbox/layers_linux.hpp"
#include "worker/sandbox/remedy.hpp"

namespace traygrid::sandbox {
namespace {

namespace fs = std::filesystem;

constexpr const char* packaged_profile = "/etc/apparmor.d/traygrid-worker";
constexpr const char* packaged_programs = "/usr/bin";
constexpr const char* packaged_data = "/var/lib/traygrid-worker";

bool is_set_to(const char* setting, int value) {
  int present = 0;
  return std::ifstream(fs::path("/proc/sys") / setting) >> present && present == value;
}

std::string change_setting(std::string_view assignment) {
  return fmt::format(
      "an administrator runs: echo {} | sudo tee /etc/sysctl.d/60-traygrid.conf && sudo sysctl --system",
      assignment);
}

// Whatever AppArmor or a shell would take for more than a letter becomes the wildcard for one byte.
std::string pattern_for(const fs::path& folder) {
  std::string pattern = folder.relative_path();
  for (char& letter : pattern) {
    if (std::isalnum(static_cast<unsigned char>(letter)) == 0 && std::strchr("/._-", letter) == nullptr)
      letter = '?';
  }
  return pattern;
}

// The package's profile names no folder in a home, or else every account could put any program under it.
std::string add_profile(const fs::path& data) {
  const fs::path programs = program_folder();
  const bool has_package = fs::exists(packaged_profile);
  if (has_package && data == packaged_data) {
    return fmt::format(
        "an administrator loads its AppArmor profile: sudo rm -f /etc/apparmor.d/disable/traygrid-worker && "
        "sudo apparmor_parser -r {}",
        packaged_profile);
  }
  std::string folders = pattern_for(data) + "/releases/*/bin";
  if (!is_under(programs, data / "releases") && !(has_package && programs == packaged_programs))
    folders = fmt::format("{{{},{}}}", pattern_for(programs), folders);
  constexpr std::size_t name_length = 8;
  return fmt::format(
      "an administrator adds an AppArmor profile: echo 'abi <abi/4.0>, profile {0} "
      "/{1}/traygrid-{{,app-}}runner "
      "flags=(unconfined) {{ userns, }}' | sudo tee /etc/apparmor.d/{0} | sudo apparmor_parser -r",
      "traygrid-" + sha256(folders).substr(0, name_length), folders);
}

}  // namespace

std::string remedy_for_sandbox(const fs::path& data) {
  if (is_set_to("user/max_user_namespaces", 0)) return change_setting("user.max_user_namespaces=10000");
  if (::geteuid() != 0) {
    if (is_set_to("kernel/unprivileged_userns_clone", 0))
      return change_setting("kernel.unprivileged_userns_clone=1");
    if (is_set_to("kernel/apparmor_restrict_unprivileged_userns", 1))
      return add_profile(fs::weakly_canonical(data));
  }
  return "an administrator lets it make user namespaces and mounts, which a container's or a service's "
         "seccomp "
         "filter or AppArmor profile forbids; for Docker, add: --security-opt seccomp=unconfined "
         "--security-opt "
         "apparmor=unconfined --security-opt systempaths=unconfined";
}

}  // namespace traygrid::sandbox
