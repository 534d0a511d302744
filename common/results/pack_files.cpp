#include "common/results/pack_files.hpp"

namespace traygrid {

// The streams keep their names; a collected file or folder that has one of them steps aside.
std::vector<File> files_of(const PackDetail& pack) {
  if (!pack.products) return {};
  const std::string folder = std::to_string(pack.index) + '/';
  std::vector<File> files{{folder + "stdout", pack.products->stdout_parts},
                          {folder + "stderr", pack.products->stderr_parts}};
  for (File file : pack.products->files) {
    const std::string top = file.name.substr(0, file.name.find('/'));
    if (top == "stdout" || top == "stderr") file.name.insert(top.size(), ".collected");
    file.name.insert(0, folder);
    files.push_back(std::move(file));
  }
  return files;
}

}  // namespace traygrid
