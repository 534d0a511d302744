#include "master/foreign_libraries.hpp"

#include <algorithm>
#include <array>

#include "common/base/program_folder.hpp"
#include "common/os/child.hpp"

namespace traygrid {
namespace {

namespace fs = std::filesystem;

bool is_runtime(const fs::path& library) {
  constexpr std::array names{"libc",       "libm",      "libdl",     "librt",
                             "libpthread", "libresolv", "libstdc++", "libgcc_s"};
  const std::string file = library.filename();
  return std::ranges::count(names, file.substr(0, file.find(".so"))) > 0;
}

// With this variable the loader runs nothing, and prints lines such as "libz.so.1 => /lib/libz.so.1
// (0x7f00)".
void add_libraries_of(const std::string& program, std::set<fs::path>& libraries) {
  constexpr std::string_view arrow = " => /";
  Child loader({.program = program, .environment = {{"LD_TRACE_LOADED_OBJECTS", "1"}}});
  while (const auto line = loader.read_line(std::chrono::seconds(10))) {
    if (line->find(arrow) == std::string::npos) continue;
    const std::size_t start = line->find(arrow) + arrow.size() - 1;
    const fs::path library = line->substr(start, line->rfind(" (0x") - start);
    if (!is_runtime(library) && !library.string().starts_with(program_folder().string()))
      libraries.insert(library);
  }
}

}  // namespace

const std::set<fs::path>& foreign_libraries() {
  static const std::set<fs::path> libraries = [] {
    std::set<fs::path> found;
    for (const char* program :
         {"traygrid-agent", "traygrid-app-runner", "traygrid-sensor", "traygrid-tray"}) {
      if (fs::exists(program_folder() / program)) add_libraries_of(program, found);
    }
    return found;
  }();
  return libraries;
}

}  // namespace traygrid
