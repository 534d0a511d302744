#include <pwd.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <array>
#include <cstdlib>

#include "common/base/error.hpp"
#include "common/os/host.hpp"

namespace traygrid {
namespace {

namespace fs = std::filesystem;

fs::path home_folder() {
  if (const auto home = environment_variable("HOME")) return *home;
  if (const passwd* account = ::getpwuid(::getuid())) return account->pw_dir;
  throw bad_input("this account has no home folder: set HOME");
}

fs::path xdg_folder(const char* variable, const char* under_home) {
  const auto chosen = environment_variable(variable);
  return (chosen ? fs::path(*chosen) : home_folder() / under_home) / "traygrid";
}

}  // namespace

std::string host_name() {
  std::array<char, 256> name{};
  return ::gethostname(name.data(), name.size() - 1) == 0 ? name.data() : "localhost";
}

std::string os_name() { return "linux"; }

std::optional<std::string> environment_variable(const char* name) {
  const char* value = std::getenv(name);
  if (value == nullptr || *value == '\0') return std::nullopt;
  return value;
}

fs::path config_folder() { return xdg_folder("XDG_CONFIG_HOME", ".config"); }
fs::path data_folder() { return xdg_folder("XDG_DATA_HOME", ".local/share"); }
fs::path cache_folder() { return xdg_folder("XDG_CACHE_HOME", ".cache"); }

std::optional<int> terminal_columns() {
  constexpr int usual = 80;
  winsize size{};
  if (environment_variable("TERM") == "dumb" || ::ioctl(STDERR_FILENO, TIOCGWINSZ, &size) != 0)
    return std::nullopt;
  return size.ws_col > 0 ? size.ws_col : usual;
}

bool stdout_is_terminal() { return ::isatty(STDOUT_FILENO) == 1; }

void raise_open_file_limit() {
  rlimit limit{};
  if (::getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = limit.rlim_max;
  ::setrlimit(RLIMIT_NOFILE, &limit);
}

}  // namespace traygrid
