// Every account can read a process's command line, and only its own can read its environment.
#pragma once

#include <optional>
#include <string>

namespace traygrid::launcher {

inline constexpr const char* invite_variable = "TRAYGRID_WORKER_INVITE";

// If --join gives an invite itself, or "-" for one on stdin, this takes the option out of `argv`, wipes its
// text, and leaves the invite in the environment for the programs that follow. Returns that invite.
std::optional<std::string> move_invite_to_environment(int& argc, char** argv);

}  // namespace traygrid::launcher
