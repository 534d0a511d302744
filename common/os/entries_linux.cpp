#include "common/os/entries.hpp"

namespace traygrid {

namespace fs = std::filesystem;

bool is_link(const fs::path& path) {
  std::error_code absent;
  return fs::is_symlink(path, absent);
}

void remove_entry(const fs::path& path) { fs::remove(path); }

fs::path real_path(const fs::path& path) {
  std::error_code failure;
  return fs::weakly_canonical(path, failure);
}

}  // namespace traygrid
