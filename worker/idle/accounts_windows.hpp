// Who is who on a Windows machine.
#pragma once

#include <optional>

#include "common/os/api_windows.hpp"
#include "worker/idle/local_socket.hpp"

namespace traygrid::idle {

// A person is known by their session, which ties a tray to its desktop without asking a domain controller.
std::string account_of_session(DWORD session);

// Who has last written to `pipe`. Nothing if that cannot be told, or if it runs at low integrity, as packs
// do.
std::optional<Caller> caller_on(HANDLE pipe);

}  // namespace traygrid::idle
