// Who is logged in to Windows, at its screen or by Remote Desktop.
#pragma once

#include "worker/idle/readings.hpp"

namespace traygrid::idle {

// Fills in the sessions, or their problem.
void read_sessions(MachineReadings& readings);

// False also if that cannot be told.
bool is_own_session_locked();

}  // namespace traygrid::idle
