#include <sstream>

#include "common/os/host.hpp"
#include "worker/idle/platform.hpp"

namespace traygrid::idle {

// Each desktop leaves a file in one of these folders, for the login screen to offer.
bool has_desktop() {
  std::istringstream folders(environment_variable("XDG_DATA_DIRS").value_or("") +
                             ":/usr/local/share:/usr/share");
  for (std::string folder; std::getline(folders, folder, ':');) {
    for (const char* kind : {"/xsessions", "/wayland-sessions"}) {
      std::error_code absent;
      if (!std::filesystem::is_empty(folder + kind, absent) && !absent) return true;
    }
  }
  return false;
}

std::filesystem::path system_socket() { return "/run/traygrid-worker/agent.sock"; }

std::tm local_calendar(std::time_t time) {
  std::tm calendar{};
  ::tzset();  // A laptop travels.
  ::localtime_r(&time, &calendar);
  return calendar;
}

}  // namespace traygrid::idle
