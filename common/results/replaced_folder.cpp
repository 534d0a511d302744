#include "common/results/replaced_folder.hpp"

#include <optional>

#include "common/os/disk.hpp"
#include "common/os/entries.hpp"

namespace traygrid {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view prefix = "replaced-";

bool is_there(const fs::path& path) {
  std::error_code absent;
  return fs::exists(fs::symlink_status(path, absent));
}

// The first of the folders of `name` that is in fact a file or a link.
std::optional<std::string> obstacle_to(const fs::path& folder, const std::string& name) {
  for (auto slash = name.find('/'); slash != std::string::npos; slash = name.find('/', slash + 1)) {
    const fs::path step = folder / name.substr(0, slash);
    std::error_code absent;
    const fs::file_status status = fs::symlink_status(step, absent);
    if (!fs::exists(status)) break;
    if (!fs::is_directory(status) || is_link(step)) return name.substr(0, slash);
  }
  return std::nullopt;
}

}  // namespace

bool has_entry(const fs::path& folder, const std::string& name) {
  return is_there(folder / name) && !obstacle_to(folder, name);
}

void ReplacedFolder::resume(const std::string& name) {
  const bool is_such =
      name.starts_with(prefix) && name.find_first_not_of("0123456789", prefix.size()) == std::string::npos;
  if (is_such && has_entry(folder_, name + '/')) names_.push_back(name);
}

void ReplacedFolder::take(const std::string& name) {
  const fs::path path = folder_ / name;
  if (overwrite_) {
    if (!is_link(path) && fs::is_directory(path)) empty_folder(path);
    remove_entry(path);
  } else {
    if (!has_room_for(name)) make_next();
    const fs::path target = folder_ / names_.back() / name;
    fs::create_directories(target.parent_path());
    rename_entry(path, target);
  }
  ++count_;
}

void ReplacedFolder::clear_way_to(const std::string& name) {
  if (const auto obstacle = obstacle_to(folder_, name)) take(*obstacle);
}

bool ReplacedFolder::has_room_for(const std::string& name) const {
  return !names_.empty() && !is_there(folder_ / names_.back() / name) &&
         !obstacle_to(folder_ / names_.back(), name);
}

void ReplacedFolder::make_next() {
  for (int number = 1;; ++number) {
    const std::string name = std::string(prefix) + std::to_string(number);
    if (!is_there(folder_ / name) && fs::create_directory(folder_ / name)) return names_.push_back(name);
  }
}

}  // namespace traygrid
