#include "common/os/disk.hpp"

#include <algorithm>

#include "common/base/error.hpp"
#include "common/crypto/random.hpp"
#include "common/crypto/sha256.hpp"
#include "common/os/entries.hpp"
#include "common/os/tree.hpp"
#include "common/text/quantities.hpp"

namespace traygrid {

namespace fs = std::filesystem;

std::string read_file(const fs::path& path, std::uint64_t limit) {
  const auto refusal = [&] {
    return bad_input("{} is larger than the limit of {}", path.string(), format_size(limit));
  };
  DiskFile file(path, DiskFile::Mode::read);
  if (file.size() > limit) throw refusal();
  std::string bytes(file.size() + 1, '\0');
  std::size_t filled = file.read_next(bytes);
  while (filled == bytes.size()) {
    if (filled > limit) throw refusal();
    bytes.resize(2 * filled);
    filled += file.read_next(std::span(bytes).subspan(filled));
  }
  bytes.resize(filled);
  return bytes;
}

std::string sha256_of_file(const fs::path& path) {
  constexpr std::uint64_t piece_bytes = 1 << 20;
  DiskFile file(path, DiskFile::Mode::read);
  std::string piece(std::min(piece_bytes, file.size() + 1), '\0');
  Sha256 hash;
  while (const std::size_t count = file.read_next(piece)) hash.add({piece.data(), count});
  return hash.finish();
}

void write_file(const fs::path& path, std::string_view bytes) {
  DiskFile(path, DiskFile::Mode::create).write_at(0, bytes);
}

void save_private_file(const fs::path& path, std::string_view bytes) {
  const TemporaryFile draft(path.string() + '.' + random_token());
  DiskFile file(draft.path, DiskFile::Mode::create_private);
  file.write_at(0, bytes);
  file.sync();
  rename_entry(draft.path, path);
  DiskFile(fs::absolute(path).parent_path(), DiskFile::Mode::read).sync();
}

DiskFile lock_data_folder(const fs::path& folder, std::string_view program) {
  std::error_code error;
  if (fs::create_directories(folder, error)) fs::permissions(folder, fs::perms::owner_all);
  if (error) throw unavailable("cannot make the data folder {}: {}", folder.string(), error.message());
  DiskFile lock(folder / "lock", DiskFile::Mode::create_private);
  if (!lock.try_lock()) {
    throw conflict("another {} is using {}: stop it, or choose another --data", program, folder.string());
  }
  return lock;
}

void empty_folder(const fs::path& folder) {
  if (!fs::is_directory(fs::symlink_status(folder)) || is_link(folder)) {
    remove_entry(folder);
    fs::create_directories(folder);
    return;
  }
  remove_contents(folder);
}

bool lies_within(const fs::path& path, std::span<const fs::path> folders) {
  if (!path.is_absolute()) return false;
  const fs::path real = real_path(path);
  return std::ranges::any_of(folders, [&](const fs::path& folder) {
    const fs::path top = real_path(folder);
    const auto difference = std::mismatch(top.begin(), top.end(), real.begin(), real.end()).first;
    return !top.empty() && (difference == top.end() || difference->empty());  // It may end in a slash.
  });
}

}  // namespace traygrid
