// All that the grid knows of a plug-in without loading it.
#pragma once

#include <chrono>
#include <vector>

#include "common/base/app_description.hpp"
#include "common/base/backend.hpp"

namespace traygrid::plugin {

struct Traits {
  AppDescription app;
  std::vector<Backend> backends;  // Those that it has code for.
  double tolerance = 1e-4;        // Between two runs' files of floats, as a relative norm.
  std::chrono::milliseconds timeout = std::chrono::minutes(10);  // Of a step, unless its job sets one.
};

}  // namespace traygrid::plugin
