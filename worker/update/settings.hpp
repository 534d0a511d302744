#pragma once

#include <chrono>
#include <string>
#include <vector>

namespace traygrid::update {

struct Settings {
  bool enabled = true;  // The owner's switch.
  std::chrono::milliseconds interval = std::chrono::minutes(5);
  bool trial = false;                  // Only stand a trial.
  bool join_only = false;              // Only join.
  std::vector<std::string> arguments;  // The worker's own, which a release must accept in its trial.
};

}  // namespace traygrid::update
