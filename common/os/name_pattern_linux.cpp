#include <fnmatch.h>

#include "common/os/name_pattern.hpp"

namespace traygrid {

bool name_matches(const std::string& pattern, const std::string& name) {
  return ::fnmatch(pattern.c_str(), name.c_str(), FNM_PERIOD) == 0;
}

}  // namespace traygrid
