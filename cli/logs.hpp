#pragma once

#include <optional>

#include "cli/session.hpp"

namespace traygrid::cli {

// Prints a pack's stdout and stderr, as the attempt of that number left them, or else its last.
void print_logs(Session& session, JobId job, std::int64_t index, std::optional<int> attempt);

// Prints them as they come, until the pack has ended.
void follow_logs(Session& session, JobId job, std::int64_t index);

}  // namespace traygrid::cli
