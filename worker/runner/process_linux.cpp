#include <fcntl.h>
#include <poll.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <fstream>
#include <mutex>
#include <sstream>

#include "common/base/error.hpp"
#include "common/os/child.hpp"
#include "common/os/spawn_linux.hpp"
#include "common/text/quantities.hpp"
#include "worker/runner/freezer.hpp"
#include "worker/runner/process.hpp"

namespace traygrid::runner {
namespace {

namespace fs = std::filesystem;
using Clock = std::chrono::steady_clock;

constexpr int cannot_execute = 126;
constexpr int not_found = 127;
constexpr int killed_by_signal = 128;

std::mutex spawning;  // Nothing may start once we have begun to exit.
int child_signals = -1;

fs::path find_program(const Process& process) {
  const std::string& name = process.argv.front();
  if (name.find('/') != std::string::npos) return process.folder / name;
  std::istringstream folders(process.environment.at("PATH"));
  for (std::string folder; std::getline(folders, folder, ':');) {
    fs::path candidate = process.folder / folder / name;
    if (::access(candidate.c_str(), X_OK) == 0 && !fs::is_directory(candidate)) return candidate;
  }
  return {};
}

std::string why_missing(const Process& process, const fs::path& program) {
  const std::string& name = process.argv.front();
  std::error_code ignored;
  if (program.empty() && !name.empty() && fs::is_regular_file(process.folder / name, ignored))
    return "write it as ./" + name;
  if (program.empty())
    return "it is not on the worker's PATH; to send it along, use --input and begin its name with ./";
  if (!fs::exists(program, ignored))
    return "there is no such file on the worker, or its sandbox hides it; send it with --input";
  std::array<char, 256> line{};
  std::ifstream(program).getline(line.data(), line.size());
  const std::string_view first_line = line.data();
  if (!first_line.starts_with("#!")) return "the worker lacks the loader that it was built for";
  if (first_line.ends_with('\r')) return "it has Windows line endings; save it with LF";
  return fmt::format("the worker lacks its interpreter, {}", first_line.substr(2));
}

Ending failed_start(const Process& process, const fs::path& program, std::error_code error) {
  std::string reason = error.message();
  if (error.value() == ENOENT) reason = why_missing(process, program);
  if (error.value() == EACCES) {
    reason = ::access(program.c_str(), X_OK) == 0
                 ? "the worker's sandbox does not let it run; send it with --input"
                 : "it has no run bit; chmod +x it and submit again";
  }
  if (error.value() == ENOEXEC)
    reason = "it is no program for this machine; a script must begin with a line like #!/bin/sh";
  Ending ending{error.value() == ENOENT ? not_found : cannot_execute,
                fmt::format("cannot run {}: {}", process.argv.front(), reason)};
  ending.errors.append("traygrid: " + ending.failure + '\n');
  return ending;
}

// Takes one buffer's worth. False if there was nothing; at the pipe's end, closes it.
bool read_some(Descriptor& pipe, Capture& capture) {
  std::array<char, 1 << 16> buffer;
  const ssize_t count = ::read(pipe.get(), buffer.data(), buffer.size());
  if (count > 0) capture.append({buffer.data(), static_cast<std::size_t>(count)});
  if (count == 0) pipe.close();
  return count > 0;
}

// Reaps whatever has ended, orphans too, and returns the status of `first` if it is among them.
std::optional<int> reap(pid_t first) {
  signalfd_siginfo ignored{};
  while (::read(child_signals, &ignored, sizeof ignored) > 0) {
  }
  int status = 0;
  for (pid_t pid = 0; (pid = ::waitpid(-1, &status, WNOHANG)) > 0;) {
    if (pid == first) return status;
  }
  return std::nullopt;
}

// The wait status, or nothing at the deadline, which is by the running clock.
std::optional<int> follow(pid_t first, Descriptor& output, Descriptor& errors, Ending& ending,
                          Clock::time_point deadline) {
  while (running_clock() < deadline) {
    std::array<pollfd, 3> events{{{output.get(), POLLIN}, {errors.get(), POLLIN}, {child_signals, POLLIN}}};
    const auto patience = std::min<Clock::duration>(deadline - running_clock(), std::chrono::hours(1));
    ::poll(events.data(), events.size(),
           std::max(0, static_cast<int>(std::chrono::ceil<std::chrono::milliseconds>(patience).count())));
    if (events[0].revents != 0) read_some(output, ending.output);
    if (events[1].revents != 0) read_some(errors, ending.errors);
    if (events[2].revents == 0) continue;
    if (const auto status = reap(first)) return status;
  }
  return std::nullopt;
}

void drain(Descriptor& pipe, Capture& capture) {
  if (pipe.get() >= 0) ::fcntl(pipe.get(), F_SETFL, O_NONBLOCK);
  while (pipe.get() >= 0 && read_some(pipe, capture)) {
  }
}

}  // namespace

void prepare_for_processes() {
  adopt_orphans();
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGCHLD);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  child_signals = ::signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK);
}

Ending run_process(const Process& process) {
  const fs::path program = find_program(process);
  Pipe output;
  Pipe errors;
  pid_t first = 0;
  try {
    const std::scoped_lock lock(spawning);
    first = spawn({program, process.argv, process.environment, process.folder, -1, output.write_end.get(),
                   errors.write_end.get(), Spawn::Apart::group});
  } catch (const std::system_error& error) {
    return failed_start(process, program, error.code());
  }
  renew_freeze();
  output.write_end.close();
  errors.write_end.close();

  Ending ending;
  const auto deadline = process.timeout ? running_clock() + *process.timeout : Clock::time_point::max();
  const std::optional<int> status = follow(first, output.read_end, errors.read_end, ending, deadline);
  kill_strays();
  drain(output.read_end, ending.output);
  drain(errors.read_end, ending.errors);

  if (!status) {
    ending.failure = fmt::format("timed out after {}", format_duration(*process.timeout));
    return ending;
  }
  ending.exit_code = WIFEXITED(*status) ? WEXITSTATUS(*status) : killed_by_signal + WTERMSIG(*status);
  if (*ending.exit_code != 0) ending.failure = describe_wait_status(*status);
  return ending;
}

void exit_with_descendants() {
  spawning.lock();
  kill_strays();
  std::_Exit(0);
}

}  // namespace traygrid::runner
