// A master on PostgreSQL that is not the active one. It turns callers away, and watches for its turn.
#pragma once

#include "master/master.hpp"
#include "master/standby/term.hpp"

namespace traygrid {

// Returns once the term has begun, or false once `stop` is requested. `former_term` is this process's last,
// if it has had one. If it has not, it throws bad_input at once should it lack the grid's blobs.
bool stand_by(const MasterSettings& settings, Term& term, const std::string& former_term,
              const std::stop_token& stop);

}  // namespace traygrid
