// The little that the owner's side of the agent asks the operating system itself.
#pragma once

#include <ctime>
#include <filesystem>

namespace traygrid::idle {

// Whether anybody could log in to a desktop here.
bool has_desktop();

// Where a worker that runs as a system service is to listen, so that every tray finds it.
std::filesystem::path system_socket();

std::tm local_calendar(std::time_t time);

}  // namespace traygrid::idle
