// The last lines of this process's log, as far as the grid's admins may read them. Any thread may call.
#pragma once

#include "common/protocol/vitals.hpp"

namespace traygrid::vitals {

// Lines are kept from this call on.
void keep_recent_log();

struct LogExcerpt {
  std::vector<LogLine> lines;
  std::uint64_t end = 0;  // So many lines have been written in all.
};

// Gives the lines that are still kept, less the first `start` that were ever written.
LogExcerpt recent_log(std::uint64_t start);

// Takes out the worker's own token, passwords, whatever follows a URL's path, and the home folder's name.
std::string redact(std::string text, std::string_view token, std::string_view home);

}  // namespace traygrid::vitals
