#pragma once

#include <doctest/doctest.h>

#include <cstdio>

namespace traygrid {

// A decorator for a test case that could check nothing without `what`. It is then skipped, and says so.
inline auto needs(const char* what, bool is_there) {
  if (!is_there) std::printf("SKIPPED: a test needs %s\n", what);
  return doctest::skip(!is_there);
}

}  // namespace traygrid
