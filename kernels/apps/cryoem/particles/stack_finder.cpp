#include "kernels/apps/cryoem/particles/stack_finder.hpp"

#include <filesystem>

#include "kernels/formats/file_names.hpp"

namespace traygrid::cryoem {
namespace {

std::string normal(const std::string& name) {
  return std::filesystem::path(name).lexically_normal().generic_string();
}

// /C:/data is how `Files` spells what other programs know as C:/data. We find it again under the folder "/".
std::string as_others_spell(const std::string& full_name) {
  return full_name.starts_with('/') && full_name.find(":/") == 2 ? full_name.substr(1) : full_name;
}

}  // namespace

ImageName ImageName::of(std::string_view text) {
  ImageName name{.path = text};
  const std::size_t digits = text.find_first_not_of("0123456789");
  if (digits > 0 && digits < text.size() && text[digits] == '@')
    name = {.number = text.substr(0, digits), .path = text.substr(digits + 1)};
  for (const std::string_view format : {":mrcs", ":mrc"}) {
    if (!name.path.ends_with(format)) continue;
    name.path.remove_suffix(format.size());
    name.format = format;
    break;
  }
  return name;
}

StackFinder::StackFinder(const Files& files, const std::string& star_name)
    : files_(files), working_prefix_(files.working_folder()) {
  std::string folder = folder_prefix(normal(files.full_name(star_name)));
  folders_.push_back({folder_prefix(star_name), folder});
  if (!working_prefix_.empty()) {
    if (!working_prefix_.ends_with('/')) working_prefix_ += '/';
    folders_.push_back({working_prefix_, working_prefix_});
  }
  while (!folder.empty() && folder != "/") {
    folder.pop_back();
    folder = folder_prefix(folder);
    folders_.push_back({folder, folder});
  }
}

std::optional<FoundStack> StackFinder::find(const std::string& path) const {
  constexpr std::size_t longest_path_bytes = 4096;
  if (path.ends_with('/') || path.size() > longest_path_bytes) return std::nullopt;
  const std::vector<Folder> as_it_is(1);
  for (const Folder& folder : path.starts_with('/') ? as_it_is : folders_) {
    if (auto found = find_in(folder, path, path)) return found;
  }
  for (auto slash = path.find('/'); slash != std::string::npos; slash = path.find('/', slash + 1)) {
    if (auto found = find_in(folders_.front(), path.substr(path.find_first_not_of('/', slash)), path)) {
      found->has_moved = true;
      return found;
    }
  }
  return std::nullopt;
}

// The new path keeps any "..", which after a link means something else than it seems to.
std::optional<FoundStack> StackFinder::find_in(const Folder& folder, const std::string& ending,
                                               const std::string& path) const {
  if (!files_.is_file(folder.prefix + ending)) return std::nullopt;
  const std::string full = folder.full_prefix + ending;
  const bool stays = working_prefix_.empty() || full == working_prefix_ + path;
  return FoundStack{folder.prefix + ending, normal(full), stays ? path : as_others_spell(full)};
}

}  // namespace traygrid::cryoem
