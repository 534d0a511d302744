#include "worker/agent/stored_files.hpp"

#include "common/base/error.hpp"
#include "common/crypto/sha256.hpp"
#include "common/os/disk.hpp"

namespace traygrid::agent {

namespace fs = std::filesystem;

std::optional<std::string> try_to_read(const fs::path& file) {
  try {
    return read_file(file);
  } catch (const Error&) {
    return std::nullopt;
  }
}

std::optional<std::string> read_if_sound(const fs::path& file, const Part& blob) {
  std::error_code absent;
  if (fs::file_size(file, absent) != blob.size) return std::nullopt;
  std::optional<std::string> bytes = try_to_read(file);
  return bytes && sha256(*bytes) == blob.sha256 ? std::move(bytes) : std::nullopt;
}

// A folder that is made anew is for its owner alone, since the data folder above it may have gone too.
bool restore_folder(const fs::path& folder) {
  std::error_code ignored;
  const fs::file_status status = fs::status(folder, ignored);
  if (fs::is_directory(status)) {
    if ((status.permissions() & fs::perms::owner_all) != fs::perms::owner_all)
      fs::permissions(folder, fs::perms::owner_all, fs::perm_options::add, ignored);
    return false;
  }
  if (!fs::is_directory(folder.parent_path(), ignored) && folder.has_relative_path())
    restore_folder(folder.parent_path());
  if (!fs::is_directory(folder, ignored)) fs::remove(folder, ignored);
  if (fs::create_directory(folder)) fs::permissions(folder, fs::perms::owner_all, ignored);
  return true;
}

void remove_quietly(const fs::path& path) {
  std::error_code ignored;
  fs::remove_all(path, ignored);
}

}  // namespace traygrid::agent
