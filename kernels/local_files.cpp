#include "kernels/local_files.hpp"

#include "common/base/error.hpp"

namespace traygrid {
namespace {

std::filesystem::path to_path(const std::string& name) {
  return name.empty() ? std::u8string(u8".") : std::u8string(name.begin(), name.end());
}

std::string to_name(const std::filesystem::path& path) {
  const std::u8string name = path.generic_u8string();
  return {name.begin(), name.end()};
}

}  // namespace

bool LocalFiles::is_file(const std::string& name) const {
  std::error_code absent;
  return std::filesystem::is_regular_file(to_path(name), absent);
}

bool LocalFiles::is_folder(const std::string& name) const {
  std::error_code absent;
  return std::filesystem::is_directory(to_path(name), absent);
}

std::vector<std::string> LocalFiles::list(const std::string& folder) const {
  std::vector<std::string> names;
  try {
    for (const auto& entry : std::filesystem::directory_iterator(to_path(folder))) {
      // A link that leads nowhere is listed, so that opening it reports the loss.
      std::error_code absent;
      if (entry.is_regular_file(absent) || !entry.exists(absent)) names.push_back(to_name(entry.path()));
    }
  } catch (const std::filesystem::filesystem_error& error) {
    throw bad_input("cannot list the folder {}: {}", folder, error.code().message());
  }
  return names;
}

std::unique_ptr<Source> LocalFiles::open(const std::string& name) const {
  return open_local_file(to_path(name));
}

std::string LocalFiles::full_name(const std::string& name) const {
  return to_name((to_path(working_folder()) / to_path(name)).lexically_normal());
}

std::string LocalFiles::working_folder() const {
  std::error_code deleted;
  return to_name(std::filesystem::current_path(deleted));
}

}  // namespace traygrid
