// `traygrid watch` as it is typed.
#pragma once

#include "cli/submit/draft.hpp"

namespace traygrid::cli {

struct WatchOptions {
  std::string folder;
  std::vector<std::string> patterns;
  std::optional<std::string> settle;
  std::optional<std::string> marker;
  std::optional<std::string> name;
  bool skip_existing = false;
  bool once = false;
  std::vector<JobOptions> steps;  // What stands before, between and after each --then.
};

}  // namespace traygrid::cli
