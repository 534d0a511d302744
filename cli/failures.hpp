// A job's failed packs, grouped by cause.
#pragma once

#include "cli/session.hpp"

namespace traygrid::cli {

struct Cause {
  std::string error;
  std::optional<int> exit_code;
  std::string last_line;
  std::int64_t count = 0;
  std::vector<std::int64_t> indices;
  std::vector<std::string> workers;

  // Such as "3 packs (2, 5, 8): exit status 1: no such model".
  std::string text() const;
};
BOOST_DESCRIBE_STRUCT(Cause, (), (error, exit_code, last_line, count, indices, workers))

// The commonest comes first.
std::vector<Cause> causes_of(Session& session, const JobStatus& job);

}  // namespace traygrid::cli
