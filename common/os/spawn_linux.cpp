#include "common/os/spawn_linux.hpp"

#include <fcntl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>
#include <fstream>
#include <sstream>
#include <system_error>

#include "common/base/error.hpp"
#include "common/text/quantities.hpp"

namespace traygrid {
namespace {

constexpr int failure_channel = STDERR_FILENO + 1;

// The child shares our memory until it becomes the program, so these two make system calls and nothing else.
bool prepare_child(const Spawn& request, int& channel, int open_max) {
  const std::array streams{request.input >= 0 ? request.input : ::open("/dev/null", O_RDONLY), request.output,
                           request.errors};
  for (int stream = 0; stream < std::ssize(streams); ++stream) {
    if (::dup2(streams[stream], stream) < 0 || ::fcntl(stream, F_SETFD, 0) < 0) return false;
  }
  if (channel != failure_channel && ::dup3(channel, failure_channel, O_CLOEXEC) < 0) return false;
  channel = failure_channel;
  if (::syscall(__NR_close_range, channel + 1, ~0U, 0) != 0) {  // Linux has it since 5.9.
    for (int each = channel + 1; each < open_max; ++each) ::close(each);
  }
  if ((request.apart == Spawn::Apart::session ? ::setsid() : ::setpgid(0, 0)) < 0) return false;
  for (int number = 1; number < NSIG; ++number) ::signal(number, SIG_DFL);
  sigset_t none;
  sigemptyset(&none);
  ::sigprocmask(SIG_SETMASK, &none, nullptr);
  return request.folder.empty() || ::chdir(request.folder.c_str()) == 0;
}

// If it cannot, it writes its error number to `channel`.
[[noreturn, gnu::noinline]] void become_program(const Spawn& request, char** argv, char** variables,
                                                int channel, int open_max) {
  if (prepare_child(request, channel, open_max)) ::execve(request.program.c_str(), argv, variables);
  const int error = errno;
  ::_exit(::write(channel, &error, sizeof error) > 0 ? EXIT_FAILURE : error);
}

// This is posix_spawn, which before glibc 2.34 can neither close all descriptors nor change the folder.
[[gnu::noinline]] pid_t start_child(const Spawn& request, char** argv, char** variables, int channel) {
  const auto open_max = static_cast<int>(::sysconf(_SC_OPEN_MAX));
  const pid_t pid = ::vfork();  // NOLINT(bugprone-unsafe-functions)
  if (pid == 0)
    become_program(request, argv, variables, channel, open_max);  // NOLINT(clang-analyzer-unix.Vfork)
  return pid;
}

std::vector<char*> pointers_to(const std::vector<std::string>& strings) {
  std::vector<char*> pointers(strings.size() + 1);
  for (std::size_t i = 0; i < strings.size(); ++i) pointers[i] = const_cast<char*>(strings[i].c_str());
  return pointers;
}

}  // namespace

void Descriptor::close() {
  if (number_ >= 0) ::close(std::exchange(number_, -1));
}

Pipe::Pipe() {
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) throw unavailable("cannot make a pipe: {}", std::strerror(errno));
  read_end = Descriptor(ends[0]);
  write_end = Descriptor(ends[1]);
}

pid_t spawn(const Spawn& request) {
  std::vector<std::string> variables;
  variables.reserve(request.environment.size());
  for (const auto& [name, value] : request.environment)
    variables.push_back(fmt::format("{}={}", name, value));
  std::vector<char*> argv = pointers_to(request.argv);
  std::vector<char*> environment = pointers_to(variables);
  Pipe failure;
  // None of our handlers may run in the child.
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  ::pthread_sigmask(SIG_SETMASK, &all, &before);
  const pid_t pid = start_child(request, argv.data(), environment.data(), failure.write_end.get());
  int error = pid < 0 ? errno : 0;
  failure.write_end.close();
  if (pid > 0 && ::read(failure.read_end.get(), &error, sizeof error) > 0) ::waitpid(pid, nullptr, 0);
  ::pthread_sigmask(SIG_SETMASK, &before, nullptr);
  if (error != 0) throw std::system_error(error, std::generic_category());
  return pid;
}

std::map<std::string, std::string> with_our_environment(std::map<std::string, std::string> environment) {
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    const auto equals = text.find('=');
    if (equals != std::string_view::npos)
      environment.emplace(text.substr(0, equals), text.substr(equals + 1));
  }
  return environment;
}

std::multimap<pid_t, pid_t> processes_by_parent() {
  std::multimap<pid_t, pid_t> processes;
  for (const auto& entry : std::filesystem::directory_iterator("/proc")) {
    const auto pid = parse_integer(entry.path().filename().string());
    if (!pid) continue;
    std::ostringstream text;
    text << std::ifstream(entry.path() / "stat").rdbuf();
    const std::string stat = text.str();  // "PID (NAME) STATE PARENT ...", where NAME may hold anything.
    char state = 0;
    pid_t parent = 0;
    std::istringstream(stat.substr(stat.rfind(')') + 1)) >> state >> parent;
    processes.emplace(parent, *pid);
  }
  return processes;
}

std::string describe_wait_status(int status) {
  if (WIFEXITED(status)) return fmt::format("exited with status {}", WEXITSTATUS(status));
  return fmt::format("was killed by signal {} ({})", WTERMSIG(status), ::strsignal(WTERMSIG(status)));
}

}  // namespace traygrid
