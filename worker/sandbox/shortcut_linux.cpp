#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <ctime>
#include <mutex>

#include "common/crypto/random.hpp"
#include "worker/hardware/proc_linux.hpp"
#include "worker/sandbox/shortcut.hpp"

namespace traygrid::sandbox {
namespace {

namespace fs = std::filesystem;

// Our own TMPDIR is not among them, for it may be as long as the data folder.
constexpr std::array places{"/tmp", "/var/tmp", "/dev/shm"};
constexpr std::string_view prefix = "traygrid-pack-";
constexpr std::size_t random_letters = 10;
constexpr std::size_t longest_short_path = 32;

// A worker that is killed leaves its links behind. A young one may lead into another worker's own mounts.
void remove_abandoned_links() {
  constexpr std::time_t least_age_s = 86'400;
  for (const char* place : places) {
    std::error_code ignored;
    for (const fs::path& link : proc::entries_of(place)) {
      struct stat status {};
      if (link.filename().string().starts_with(prefix) && ::lstat(link.c_str(), &status) == 0 &&
          S_ISLNK(status.st_mode) && status.st_uid == ::geteuid() &&
          std::time(nullptr) - status.st_mtime > least_age_s && !fs::exists(link, ignored))
        fs::remove(link, ignored);
    }
  }
}

}  // namespace

fs::path make_shortcut(const Policy& policy) {
  const fs::path scratch = policy.scratch_folder();
  if (!policy.runs_programs || policy.method == Method::namespaces ||
      scratch.native().size() <= longest_short_path)
    return {};
  static std::once_flag swept;
  std::call_once(swept, remove_abandoned_links);
  for (const char* place : places) {
    fs::path link = fs::path(place) / (std::string(prefix) + random_token().substr(0, random_letters));
    std::error_code refusal;
    fs::create_directory_symlink(scratch, link, refusal);
    if (!refusal) return link;
  }
  return {};
}

}  // namespace traygrid::sandbox
