#include <fcntl.h>
#include <poll.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <fstream>
#include <mutex>
#include <sstream>
#include <thread>

#include "common/base/error.hpp"
#include "common/os/child.hpp"
#include "common/os/spawn_linux.hpp"
#include "common/text/quantities.hpp"
#include "worker/runner/core/freezer.hpp"
#include "worker/runner/core/process.hpp"
#include "worker/sandbox/process_limit.hpp"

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

// Another pack may have used up the account's processes, and will be halted for that in a moment.
pid_t spawn_patiently(const Spawn& request) {
  using namespace std::chrono_literals;
  for (const auto deadline = Clock::now() + sandbox::wait_for_processes;; std::this_thread::sleep_for(50ms)) {
    try {
      const std::scoped_lock lock(spawning);
      return spawn(request);
    } catch (const std::system_error& error) {
      if (error.code().value() != EAGAIN || Clock::now() > deadline) throw;
    }
  }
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
  if (error.value() == EAGAIN) reason = "the worker's account may start no more processes";
  return {error.value() == ENOENT ? not_found : cannot_execute,
          fmt::format("cannot run {}: {}", process.argv.front(), reason)};
}

// Takes one buffer's worth. False if there was nothing; at the pipe's end, closes it.
bool read_some(Descriptor& pipe, auto& stream) {
  std::array<char, 1 << 16> buffer;
  const ssize_t count = ::read(pipe.get(), buffer.data(), buffer.size());
  if (count > 0) stream.append({buffer.data(), static_cast<std::size_t>(count)});
  if (count == 0) pipe.close();
  return count > 0;
}

void drain(Descriptor& pipe, auto& stream) {
  if (pipe.get() >= 0) ::fcntl(pipe.get(), F_SETFL, O_NONBLOCK);
  while (pipe.get() >= 0 && read_some(pipe, stream)) {
  }
}

// A shell passes its child's signal on as its exit status.
bool tells_of_crash(int status) {
  const int signal = WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status) - killed_by_signal;
  return std::ranges::count(std::array{SIGILL, SIGABRT, SIGBUS, SIGFPE, SIGKILL, SIGSEGV, SIGXFSZ}, signal) >
         0;
}

Usage usage_of(const rusage& usage) {
  using namespace std::chrono;
  const auto time = seconds(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
                    microseconds(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec);
  return {static_cast<std::uint64_t>(usage.ru_maxrss) << 10, round<milliseconds>(time)};
}

// Of all the descendants that have been reaped, in any run.
Usage usage_so_far() {
  rusage usage{};
  ::getrusage(RUSAGE_CHILDREN, &usage);
  return usage_of(usage);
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

struct Run::State {
  explicit State(Streams& printed) : streams(printed) {}

  Streams& streams;
  std::optional<std::chrono::milliseconds> timeout;
  Clock::time_point deadline = Clock::time_point::max();  // By the running clock.
  std::optional<Pipe> turns;  // Its read end stays open, so that writing never raises SIGPIPE.
  bool has_ended_turn = false;
  Pipe output;
  Pipe errors;
  Usage earlier_usage = usage_so_far();
  std::uint64_t peak_memory_bytes = 0;
  pid_t first = 0;  // 0 if it could not start.
  std::optional<int> status;
  bool any_left = false;
  Ending ending;

  // Whatever has ended, orphans too.
  void reap() {
    signalfd_siginfo ignored{};
    while (::read(child_signals, &ignored, sizeof ignored) > 0) {
    }
    int its_status = 0;
    pid_t pid = 0;
    for (rusage usage{}; (pid = ::wait4(-1, &its_status, WNOHANG, &usage)) > 0;) {
      peak_memory_bytes = std::max(peak_memory_bytes, usage_of(usage).peak_memory_bytes);
      if (pid == first && !status) status = its_status;
      ending.crashed |= tells_of_crash(its_status);
    }
    any_left = pid == 0;
  }

  // The peak of a process that we killed is known only if no earlier run's was higher.
  Usage usage() const {
    const Usage all = usage_so_far();
    return {
        all.peak_memory_bytes > earlier_usage.peak_memory_bytes ? all.peak_memory_bytes : peak_memory_bytes,
        all.cpu_time - earlier_usage.cpu_time};
  }

  // Until a process or its turn ends, a nudge comes, the time is over, or stdout can take no more.
  void follow(Clock::duration patience) {
    const auto until = Clock::now() + patience;
    std::array<pollfd, 3> events{};
    const Spool::Flow flow = streams.output.flow();
    do {
      events = {{{flow != Spool::Flow::stalled ? output.read_end.get() : -1, POLLIN},
                 {errors.read_end.get(), POLLIN},
                 {child_signals, POLLIN}}};
      const auto left = std::chrono::ceil<std::chrono::milliseconds>(until - Clock::now());
      ::poll(events.data(), events.size(), std::max(0, static_cast<int>(left.count())));
      if (events[0].revents != 0 && read_some(output.read_end, streams.output))
        has_ended_turn = turns.has_value();
      if (events[1].revents != 0) read_some(errors.read_end, streams.errors);
    } while (events[2].revents == 0 && !has_ended_turn && Clock::now() < until &&
             streams.output.flow() == flow);
    reap();
  }
};

Run::Run(const Process& process, Streams& streams) : state_(std::make_unique<State>(streams)) {
  State& run = *state_;
  const fs::path program = find_program(process);
  if (process.takes_turns) run.turns.emplace();
  try {
    run.first = spawn_patiently({program,
                                 process.argv,
                                 {process.environment.begin(), process.environment.end()},
                                 process.folder,
                                 run.turns ? run.turns->read_end.get() : -1,
                                 run.output.write_end.get(),
                                 run.errors.write_end.get(),
                                 Spawn::Apart::group});
    run.any_left = true;
  } catch (const std::system_error& error) {
    run.ending = failed_start(process, program, error.code());
    streams.errors.append("traygrid: " + run.ending.failure + '\n');
  }
  renew_freeze();
  run.output.write_end.close();
  run.errors.write_end.close();
  run.timeout = process.timeout;
  if (run.timeout) run.deadline = running_clock() + *run.timeout;
}

Run::~Run() {
  if (state_->any_left) kill_strays();
}

void Run::begin_turn() {
  State& run = *state_;
  run.has_ended_turn = false;
  if (run.timeout) run.deadline = running_clock() + *run.timeout;
  if (::write(run.turns->write_end.get(), "\n", 1) != 1)
    throw std::system_error(errno, std::generic_category(), "cannot write to the program");
}

bool Run::awaits_turn() {
  state_->reap();
  return state_->has_ended_turn && !state_->status;
}

bool Run::await_end(std::chrono::milliseconds patience) {
  State& run = *state_;
  const auto has_ended = [&] {
    return run.first == 0 || run.status || run.has_ended_turn || running_clock() >= run.deadline;
  };
  if (!has_ended()) run.follow(std::min<Clock::duration>(patience, run.deadline - running_clock()));
  return has_ended();
}

bool Run::await_last_process(std::chrono::milliseconds patience) {
  if (state_->any_left) state_->follow(patience);
  return !state_->any_left;
}

void Run::take_in_rest() {
  drain(state_->output.read_end, state_->streams.output);
  drain(state_->errors.read_end, state_->streams.errors);
}

// If we have begun to exit, it was we who killed the program. The lock then keeps us from reporting that.
Ending Run::finish() {
  const std::scoped_lock lock(spawning);
  State& run = *state_;
  if (std::exchange(run.any_left, false)) kill_strays();
  take_in_rest();
  if (run.first != 0) run.ending.usage = run.usage();
  if (const auto status = run.status) {
    run.ending.exit_code = WIFEXITED(*status) ? WEXITSTATUS(*status) : killed_by_signal + WTERMSIG(*status);
    if (run.ending.exit_code != 0) run.ending.failure = describe_wait_status(*status);
  } else if (run.first != 0 && run.timeout) {
    run.ending.failure = fmt::format("timed out after {}", format_duration(*run.timeout));
  }
  return std::move(run.ending);
}

void nudge() { ::kill(::getpid(), SIGCHLD); }

void exit_with_descendants() {
  spawning.lock();
  kill_strays();
  std::_Exit(0);
}

}  // namespace traygrid::runner
