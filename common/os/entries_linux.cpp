#include <cerrno>

#include "common/os/entries.hpp"

namespace traygrid {

namespace fs = std::filesystem;

bool is_link(const fs::path& path) {
  std::error_code absent;
  return fs::is_symlink(path, absent);
}

void remove_entry(const fs::path& path) { fs::remove(path); }

void rename_entry(const fs::path& from, const fs::path& to) { fs::rename(from, to); }

bool tells_of_full_disk(std::string_view text) {
  const auto tells_of = [&](int code) {
    return text.find(std::generic_category().message(code)) != std::string_view::npos;
  };
  return tells_of(ENOSPC) || tells_of(EDQUOT);
}

fs::path real_path(const fs::path& path) {
  std::error_code failure;
  return fs::weakly_canonical(path, failure);
}

}  // namespace traygrid
