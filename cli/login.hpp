// Which grid the user means.
#pragma once

#include "cli/session.hpp"

namespace traygrid::cli {

// From TRAYGRID_INVITE, or else from the last `login`.
std::optional<Access> find_access();
Access require_access();

void log_in(const std::string& invite, const std::stop_token& stop);
void log_out();

}  // namespace traygrid::cli
