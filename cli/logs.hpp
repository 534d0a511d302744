#pragma once

#include "cli/session.hpp"

namespace traygrid::cli {

// Prints a pack's stdout and stderr, as its last attempt left them.
void print_logs(Session& session, JobId job, std::int64_t index);

// Prints them as they come, until the pack has ended.
void follow_logs(Session& session, JobId job, std::int64_t index);

}  // namespace traygrid::cli
