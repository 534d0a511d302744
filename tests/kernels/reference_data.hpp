// Real files with known answers, which are kept beside the project and not in it.
#pragma once

#include <filesystem>
#include <string>

#include "tests/skipping.hpp"

namespace traygrid {

inline const std::string reference_folder = "../shared/data/";

// A decorator for the test cases that need them.
inline auto needs_reference_data() {
  return needs("the reference files in ../shared/data", std::filesystem::is_directory(reference_folder));
}

}  // namespace traygrid
