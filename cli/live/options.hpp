// The options with which `fbp` takes a scan that is still being written.
#pragma once

#include <optional>
#include <string>

namespace traygrid::cli {

struct FollowOptions {
  bool is_on = false;
  std::optional<int> views;
  std::string quiet = "60s";
  std::optional<std::string> linger;
};

}  // namespace traygrid::cli
