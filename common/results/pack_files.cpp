#include "common/results/pack_files.hpp"

#include <algorithm>
#include <set>

#include "common/text/windows_devices.hpp"

namespace traygrid {
namespace {

// The new name leads nowhere else on Windows, and leaves room for a number within the 255 bytes of a name.
std::string stepped_aside(const std::string& name) {
  return (names_windows_device(name) ? "_" : "") + replace_all(cut_to(name, 230), "\\", "_") + ".collected";
}

// Each file's and folder's path once, by depth, and within one depth in the order of the files.
std::vector<std::vector<std::string>> paths_by_depth(std::span<const File> files) {
  std::vector<std::vector<std::string>> paths;
  std::set<std::string_view> seen;
  for (const File& file : files) {
    const std::string_view name = file.name;
    for (std::size_t depth = 0, end = 0; end + 1 < name.size() || depth == 0; ++depth) {
      end = std::min(name.find('/', end + 1), name.size());
      paths.resize(std::max(paths.size(), depth + 1));
      if (seen.insert(name.substr(0, end)).second) paths[depth].emplace_back(name.substr(0, end));
    }
  }
  return paths;
}

}  // namespace

// Within one depth all own names are claimed first, so a new name never displaces another file.
void make_names_distinct(std::span<File> files, const ClaimPath& claim) {
  std::map<std::string, std::string> placed;
  const auto split = [&](const std::string& path) -> std::pair<std::string, std::string> {
    const auto slash = path.rfind('/');
    if (slash == std::string::npos) return {"", path};
    return {placed.at(path.substr(0, slash)) + '/', path.substr(slash + 1)};
  };
  int number = 1;
  for (std::vector<std::string>& paths : paths_by_depth(files)) {
    std::erase_if(paths, [&](const std::string& path) {
      const auto [folder, name] = split(path);
      return claim(placed[path] = folder + name);
    });
    for (const std::string& path : paths) {
      const auto [folder, name] = split(path);
      const std::string plain = folder + stepped_aside(name);
      std::string& free = placed[path] = plain;
      while (!claim(free)) free = plain + '-' + std::to_string(++number);
    }
  }
  for (File& file : files) {
    const bool is_folder = file.is_folder();
    file.name =
        placed.at(file.name.substr(0, file.name.size() - (is_folder ? 1 : 0))) + (is_folder ? "/" : "");
  }
}

std::vector<File> files_of(PackDetail pack, const ClaimPath& claim) {
  if (!pack.products) return {};
  std::vector<File> files = std::move(pack.products->files);
  std::set<std::string> taken;
  const ClaimPath by_spelling = [&](const std::string& path) { return taken.insert(path).second; };
  const auto may_clash = [](const File& file) { return file.name.starts_with("std"); };
  if (claim ? !files.empty() : std::ranges::any_of(files, may_clash)) {
    const ClaimPath& take = claim ? claim : by_spelling;
    take("stdout");
    take("stderr");
    make_names_distinct(files, take);
  }
  files.insert(files.begin(), {{"stdout", std::move(pack.products->stdout_parts)},
                               {"stderr", std::move(pack.products->stderr_parts)}});
  const std::string folder = std::to_string(pack.index) + '/';
  for (File& file : files) file.name.insert(0, folder);
  return files;
}

}  // namespace traygrid
