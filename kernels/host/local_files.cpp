#include "kernels/host/local_files.hpp"

#include "common/base/error.hpp"

namespace traygrid {
namespace {

std::string rooted_name(const std::filesystem::path& path) {
  return (path.has_root_name() ? "/" : "") + path.generic_string();
}

}  // namespace

void LocalSource::read(std::uint64_t offset, std::span<std::byte> bytes) const {
  while (!bytes.empty()) {
    const std::size_t count = read_some(offset, bytes);
    if (count == 0) throw bad_input("{} is cut short: it ends before byte {}", path_, offset + bytes.size());
    offset += count;
    bytes = bytes.subspan(count);
  }
}

std::filesystem::path local_path(const std::string& name) {
  if (name.empty()) return ".";
  const bool before_drive = name.starts_with('/') && std::filesystem::path(name.substr(1)).has_root_name();
  return name.substr(before_drive ? 1 : 0);
}

bool LocalFiles::is_file(const std::string& name) const {
  std::error_code absent;
  return std::filesystem::is_regular_file(local_path(name), absent);
}

bool LocalFiles::is_folder(const std::string& name) const {
  std::error_code absent;
  return std::filesystem::is_directory(local_path(name), absent);
}

std::vector<std::string> LocalFiles::list(const std::string& folder) const {
  std::vector<std::string> names;
  try {
    for (const auto& entry : std::filesystem::directory_iterator(local_path(folder))) {
      // A link that leads nowhere is listed, so that opening it reports the loss.
      std::error_code absent;
      if (entry.is_regular_file(absent) || !entry.exists(absent))
        names.push_back(entry.path().generic_string());
    }
  } catch (const std::filesystem::filesystem_error& error) {
    throw bad_input("cannot list the folder {}: {}", folder, error.code().message());
  }
  return names;
}

std::unique_ptr<Source> LocalFiles::open(const std::string& name) const {
  return open_local_file(local_path(name));
}

std::string LocalFiles::full_name(const std::string& name) const {
  return rooted_name((local_path(working_folder()) / local_path(name)).lexically_normal());
}

std::string LocalFiles::working_folder() const {
  std::error_code deleted;
  return rooted_name(std::filesystem::current_path(deleted));
}

}  // namespace traygrid
