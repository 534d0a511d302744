#pragma once

#include <optional>
#include <string>

namespace traygrid::cli {

// The options of `traygrid user`, as they are typed.
struct UserOptions {
  std::optional<std::string> group;
  std::optional<std::string> weight;
  std::optional<std::string> max_cores;
  std::optional<std::string> max_gpus;
  std::optional<std::string> role;
  std::optional<std::string> sign_on;
  std::optional<std::string> give_to;
  bool delete_jobs = false;
};

}  // namespace traygrid::cli
