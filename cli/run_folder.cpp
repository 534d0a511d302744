#include "cli/run_folder.hpp"

#include <chrono>

#include "common/crypto/random.hpp"

namespace traygrid::cli {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

// False if it cannot be done, as with another user's folder.
bool remove_folder(const fs::path& folder, bool only_if_abandoned) {
  try {
    const auto is_abandoned = [&] {
      const bool old = fs::file_time_type::clock::now() - fs::last_write_time(folder / "lock") > 1min;
      return old && DiskFile(folder / "lock", DiskFile::Mode::read).try_lock();
    };
    if (only_if_abandoned && !is_abandoned()) return false;
    empty_folder(folder);
    return fs::remove(folder);
  } catch (const std::runtime_error&) {
    return false;
  }
}

fs::path new_folder_name(const fs::path& parent, std::string_view prefix) {
  std::error_code unlisted;
  for (const fs::directory_entry& entry : fs::directory_iterator(parent, unlisted)) {
    if (entry.path().filename().string().starts_with(prefix) && !entry.is_symlink())
      remove_folder(entry, true);
  }
  return parent / (std::string(prefix) + random_token().substr(0, 16));
}

}  // namespace

RunFolder::RunFolder(const fs::path& parent, std::string_view prefix)
    : path_(new_folder_name(parent, prefix)), lock_(lock_data_folder(path_, "run")) {}

RunFolder::~RunFolder() {
  if (!kept_) remove_folder(path_, false);
}

void RunFolder::keep() {
  kept_ = true;
  fs::remove(path_ / "lock");  // Without it, later runs do not take the folder for abandoned.
}

}  // namespace traygrid::cli
