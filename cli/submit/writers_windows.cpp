#include "cli/submit/writers.hpp"
#include "common/os/api_windows.hpp"

namespace traygrid::cli {

// A file cannot be opened so as to keep writers out while it has one.
bool has_no_writers(const std::string& path) {
  const Handle file(::CreateFileW(widen(path).c_str(), GENERIC_READ, FILE_SHARE_READ | FILE_SHARE_DELETE,
                                  nullptr, OPEN_EXISTING, FILE_ATTRIBUTE_NORMAL, nullptr));
  return static_cast<bool>(file);
}

bool times_show_new_writers(const std::string& /*path*/) { return false; }

}  // namespace traygrid::cli
