#include "worker/runner/core/software.hpp"

#include <vector>

#include "common/base/error.hpp"
#include "common/os/entries.hpp"

namespace traygrid::runner {
namespace {

namespace fs = std::filesystem;

// As Python and conda lay an environment out on Windows.
bool has_windows_layout(const fs::path& folder) { return fs::is_directory(folder / "Scripts"); }

bool holds_programs(const fs::path& folder) {
  return fs::is_directory(folder / "bin") || has_windows_layout(folder);
}

std::vector<fs::path> program_folders(const fs::path& root) {
  if (!has_windows_layout(root)) return {root / "bin"};
  const fs::path library = root / "Library";
  return {
      root,        library / "mingw-w64" / "bin", library / "usr" / "bin", library / "bin", root / "Scripts",
      root / "bin"};
}

}  // namespace

// macOS puts a shadow of the tree beside it.
fs::path software_root(const fs::path& folder) {
  if (holds_programs(folder)) return folder;
  std::vector<fs::path> trees;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    if (!is_link(entry) && entry.path().filename() != "__MACOSX" && holds_programs(entry))
      trees.push_back(entry);
  }
  if (trees.size() != 1) throw bad_input("it must hold a bin/, at its top or in just one folder there");
  return trees.front();
}

void add_software(const fs::path& folder, Environment& environment) {
  const fs::path root = software_root(folder);
  std::string first;
  for (const fs::path& programs : program_folders(root)) first += programs.string() + path_separator;
  environment["PATH"].insert(0, first);
  environment["TRAYGRID_SOFTWARE"] = root.string();
  if (fs::is_directory(root / "conda-meta")) environment.try_emplace("CONDA_PREFIX", root.string());
}

}  // namespace traygrid::runner
