// Which grid the user means.
#pragma once

#include "common/protocol/invite.hpp"

namespace traygrid::cli {

// From TRAYGRID_INVITE, or else from the last `login`.
std::optional<Access> find_access();
Access require_access();

}  // namespace traygrid::cli
