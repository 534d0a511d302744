// Real files with known answers, which are kept beside the project and not in it.
#pragma once

#include <doctest/doctest.h>

#include <cstdio>
#include <filesystem>
#include <string>

namespace traygrid {

inline const std::string reference_folder = "../shared/data/";

// A decorator for the test cases that need them.
inline auto needs_reference_data() {
  const bool absent = !std::filesystem::is_directory(reference_folder);
  if (absent) std::puts("SKIPPED: a test needs the reference files in ../shared/data");
  return doctest::skip(absent);
}

}  // namespace traygrid
