#include "common/os/host.hpp"
#include "worker/idle/platform.hpp"

namespace traygrid::idle {

bool has_desktop() { return true; }  // Even a server's sessions have one.

std::filesystem::path system_socket() {
  const std::filesystem::path programs = environment_variable("ProgramW6432").value_or("C:\\Program Files");
  return programs / "Traygrid" / "run" / "agent.sock";
}

std::tm local_calendar(std::time_t time) {
  std::tm calendar{};
  ::_tzset();  // A laptop travels.
  ::localtime_s(&calendar, &time);
  return calendar;
}

}  // namespace traygrid::idle
