#pragma once

#include <filesystem>

namespace traygrid {

// The folder that holds the running program. Its sister programs are there too.
std::filesystem::path program_folder();

// Where the GPU modules are. A sandbox may put another path to the same folder in its place.
inline std::filesystem::path& module_folder() {
  static std::filesystem::path folder = program_folder().parent_path() / "lib" / "traygrid";
  return folder;
}

}  // namespace traygrid
