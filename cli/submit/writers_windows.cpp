#include "cli/submit/writers.hpp"
#include "common/os/api_windows.hpp"

namespace traygrid::cli {

// A file cannot be opened so as to keep writers out while it has one.
Writers writers_of(const std::string& path) {
  const Handle file(::CreateFileW(widen(path).c_str(), GENERIC_READ, FILE_SHARE_READ | FILE_SHARE_DELETE,
                                  nullptr, OPEN_EXISTING, FILE_ATTRIBUTE_NORMAL, nullptr));
  if (file) return Writers::none;
  return ::GetLastError() == ERROR_SHARING_VIOLATION ? Writers::some : Writers::unknown;
}

bool has_no_writers(const std::string& path) { return writers_of(path) == Writers::none; }

bool times_show_new_writers(const std::string& /*path*/) { return false; }

}  // namespace traygrid::cli
