#include "worker/runner/software.hpp"

#include <vector>

#include "common/base/error.hpp"

namespace traygrid::runner {

namespace fs = std::filesystem;

// macOS puts a shadow of the tree beside it.
fs::path software_root(const fs::path& folder) {
  if (fs::is_directory(folder / "bin")) return folder;
  std::vector<fs::path> trees;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    if (!entry.is_symlink() && entry.path().filename() != "__MACOSX" &&
        fs::is_directory(entry.path() / "bin"))
      trees.push_back(entry);
  }
  if (trees.size() != 1) throw bad_input("it must hold a bin/, at its top or in just one folder there");
  return trees.front();
}

void add_software(const fs::path& folder, std::map<std::string, std::string>& environment) {
  const fs::path root = software_root(folder);
  environment["PATH"].insert(0, (root / "bin").string() + ':');
  environment["TRAYGRID_SOFTWARE"] = root.string();
  if (fs::is_directory(root / "conda-meta")) environment.try_emplace("CONDA_PREFIX", root.string());
}

}  // namespace traygrid::runner
