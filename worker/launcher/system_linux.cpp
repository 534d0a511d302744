#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <system_error>

#include "worker/launcher/system.hpp"

namespace traygrid::launcher {
namespace {

namespace fs = std::filesystem;

constexpr int cannot_load = 127;  // Also the dynamic loader's status for a missing library.
constexpr int signalled = 128;

sigset_t watched_signals() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int signal : {SIGINT, SIGTERM, SIGCHLD}) sigaddset(&signals, signal);
  struct sigaction hang_up {};
  sigaction(SIGHUP, nullptr, &hang_up);
  if (hang_up.sa_handler != SIG_IGN) sigaddset(&signals, SIGHUP);  // It is ignored under nohup.
  return signals;
}

Ending ending_of(int status, bool stopped) {
  if (WIFEXITED(status)) {
    const int code = WEXITSTATUS(status);
    return {code, stopped, code == cannot_load, "exited with status " + std::to_string(code)};
  }
  const int signal = WTERMSIG(status);
  stopped |= signal == SIGKILL || signal == SIGTERM || signal == SIGINT || signal == SIGHUP;
  return {signalled + signal, stopped, !stopped, std::string("crashed (") + ::strsignal(signal) + ')'};
}

}  // namespace

fs::path own_path() { return fs::read_symlink("/proc/self/exe"); }

fs::path program_in(const fs::path& folder, const std::string& name) { return folder / name; }

std::optional<fs::path> default_data_folder() {
  for (const auto& [name, below] : {std::pair("XDG_DATA_HOME", "."), std::pair("HOME", ".local/share")}) {
    const char* folder = std::getenv(name);
    if (folder != nullptr && *folder != '\0') return fs::path(folder) / below / "traygrid/worker";
  }
  return std::nullopt;
}

void set_variable(const char* name, const std::string& value) { ::setenv(name, value.c_str(), 1); }

void wipe_argument(char* argument) { std::memset(argument, 'x', std::strlen(argument)); }

void become(const fs::path& program, char** argv) {
  const sigset_t signals = watched_signals();
  sigprocmask(SIG_UNBLOCK, &signals, nullptr);
  std::string name = program;
  argv[0] = name.data();
  ::execv(name.c_str(), argv);
  std::fprintf(stderr, "traygrid-worker: cannot start %s: %s\n", name.c_str(), std::strerror(errno));
  std::_Exit(cannot_load);
}

Ending supervise(const fs::path& program, char** argv) {
  std::signal(SIGCHLD, SIG_DFL);
  const sigset_t signals = watched_signals();
  sigprocmask(SIG_BLOCK, &signals, nullptr);
  const pid_t parent = ::getpid();
  const pid_t child = ::fork();
  if (child < 0) throw std::system_error(errno, std::generic_category(), "cannot start the agent");
  if (child == 0) {
    ::prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (::getppid() != parent) std::raise(SIGKILL);
    become(program, argv);
  }
  bool stopped = false;
  int status = 0;
  while (::waitpid(child, &status, WNOHANG) == 0) {
    int signal = 0;
    if (sigwait(&signals, &signal) != 0 || signal == SIGCHLD) continue;
    stopped = true;
    ::kill(child, signal);
  }
  return ending_of(status, stopped);
}

}  // namespace traygrid::launcher
