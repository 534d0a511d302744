#include "common/release/installation.hpp"

#include <algorithm>
#include <sstream>

#include "common/base/error.hpp"
#include "common/base/program_folder.hpp"
#include "common/base/text.hpp"
#include "common/os/disk.hpp"
#include "common/os/host.hpp"

namespace traygrid::release {
namespace {

namespace fs = std::filesystem;

constexpr const char* version_file = "share/traygrid/version";
constexpr std::uint64_t max_version_file_bytes = 1 << 10;

// Windows looks for libraries beside the program.
bool is_for_worker(const fs::path& file) {
  if (file.extension() == ".dll") return true;
  return file.filename().string().starts_with("traygrid-") && file.stem() != "traygrid-master";
}

}  // namespace

std::string own_platform() { return os_name() + "-" TRAYGRID_PROCESSOR; }

std::string platform_of(const fs::path& installation) {
  const bool is_for_windows = fs::exists(installation / "bin" / "traygrid-agent.exe");
  return std::string(is_for_windows ? "windows" : "linux") + "-" TRAYGRID_PROCESSOR;
}

fs::path own_installation() { return program_folder().parent_path(); }

std::string version_of(const fs::path& installation) {
  const fs::path file = installation / version_file;
  if (!fs::exists(file))
    throw bad_input("{} holds no Traygrid, for it has no {}", installation.string(), version_file);
  std::string version;
  std::istringstream(decode_text(read_file(file, max_version_file_bytes), file.string())) >> version;
  check_version(version);
  return version;
}

const std::string& own_version() {
  static const std::string version =
      fs::exists(own_installation() / version_file) ? version_of(own_installation()) : TRAYGRID_VERSION;
  return version;
}

std::vector<std::string> worker_files(const fs::path& installation) {
  std::vector<std::string> names;
  const auto add = [&](const fs::directory_entry& entry) {
    if (entry.is_regular_file())
      names.push_back(entry.path().lexically_relative(installation).generic_string());
  };
  for (const auto& entry : fs::directory_iterator(installation / "bin")) {
    if (is_for_worker(entry)) add(entry);
  }
  for (const char* folder : {"lib/traygrid", "share/traygrid"}) {
    if (!fs::exists(installation / folder)) continue;
    for (const auto& entry : fs::recursive_directory_iterator(installation / folder)) add(entry);
  }
  std::ranges::sort(names);
  return names;
}

Entry describe_file(const fs::path& installation, const std::string& name) {
  const fs::path path = installation / name;
  return {name, DiskFile(path, DiskFile::Mode::read).size(), sha256_of_file(path),
          name.starts_with("bin/") || is_executable(path)};
}

}  // namespace traygrid::release
