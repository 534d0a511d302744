// What the master remembers of an attempt that failed, also after a later one has taken its place.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "common/protocol/status.hpp"

namespace traygrid {

struct FailedAttempt {
  int number = 1;  // Among its pack's attempts, from 1.
  std::string worker;
  std::optional<int> exit_code;
  std::string error;
  std::chrono::milliseconds runtime{};
  Products products;  // Its stdout and stderr, without files.
};
BOOST_DESCRIBE_STRUCT(FailedAttempt, (), (number, worker, exit_code, error, runtime, products))

}  // namespace traygrid
