// The tray tells the agent whether somebody is at this desktop, shows what the agent is doing, and passes on
// the owner's clicks. It keeps nothing itself.
#pragma once

#include <filesystem>
#include <stop_token>
#include <vector>

namespace traygrid::tray {

inline constexpr const char* program = "traygrid-tray";
inline constexpr const char* probe_flag = "--probe";

// Until `stop` is requested or the desktop ends.
void run_tray(const std::vector<std::filesystem::path>& sockets, const std::stop_token& stop);

// What the program does when it is started with `probe_flag`.
[[noreturn]] void run_probe();

}  // namespace traygrid::tray
