#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <mutex>
#include <set>
#include <thread>

#include "common/base/error.hpp"
#include "common/base/program_folder.hpp"
#include "common/os/child.hpp"
#include "common/os/spawn_linux.hpp"

namespace traygrid {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

// The children that a Child object stands for. Whoever holds the mutex may start or reap children.
std::mutex family_mutex;
std::set<pid_t> family;

std::vector<pid_t> stray_children() {
  siginfo_t ignored{};
  if (::waitid(P_ALL, 0, &ignored, WEXITED | WNOHANG | WNOWAIT) != 0) return {};  // No children at all.
  std::vector<pid_t> strays;
  for (const auto& [parent, pid] : processes_by_parent()) {
    if (parent == ::getpid() && !family.contains(pid)) strays.push_back(pid);
  }
  return strays;
}

}  // namespace

struct Child::State {
  pid_t pid = 0;
  Descriptor socket;  // Unlike a pipe, it can be shut while another thread waits on it.
  std::string unread;
  std::optional<std::string> ending;

  bool try_reap() {
    const std::scoped_lock lock(family_mutex);
    int status = 0;
    if (::waitpid(pid, &status, WNOHANG) == 0) return false;
    family.erase(pid);
    ending = describe_wait_status(status);
    return true;
  }
};

Child::Child(const Options& options) : state_(std::make_unique<State>()) {
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    throw unavailable("cannot start {}: {}", options.program, std::generic_category().message(errno));
  }
  state_->socket = Descriptor(ends[0]);
  const Descriptor far_end(ends[1]);
  const Descriptor log(
      options.log ? ::open(options.log->c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600) : -1);
  Spawn request{.program = program_folder() / options.program,
                .argv = options.arguments,
                .environment = with_our_environment(options.environment),
                .input = far_end.get(),
                .output = far_end.get(),
                .errors = log.get() >= 0 ? log.get() : STDERR_FILENO};
  request.argv.insert(request.argv.begin(), request.program);
  try {
    const std::scoped_lock lock(family_mutex);
    state_->pid = spawn(request);
    family.insert(state_->pid);
  } catch (const std::system_error& error) {
    throw unavailable("cannot start {}: {}", request.program.string(), error.code().message());
  }
}

Child::~Child() { finish(); }

int Child::process_id() const { return state_->pid; }

void Child::write_line(std::string_view line) {
  const std::string whole = std::string(line) + '\n';
  for (std::string_view rest = whole; !rest.empty();) {
    const ssize_t count = ::send(state_->socket.get(), rest.data(), rest.size(), MSG_NOSIGNAL);
    if (count < 0 && errno != EINTR) return;
    if (count > 0) rest.remove_prefix(count);
  }
}

std::optional<std::string> Child::read_line(std::optional<std::chrono::milliseconds> patience) {
  std::string& unread = state_->unread;
  auto end = unread.find('\n');
  while (end == std::string::npos) {
    pollfd readable{.fd = state_->socket.get(), .events = POLLIN};
    if (patience && ::poll(&readable, 1, static_cast<int>(patience->count())) == 0) return std::nullopt;
    std::array<char, 16384> buffer;
    const ssize_t count = ::read(readable.fd, buffer.data(), buffer.size());
    if (count < 0 && errno == EINTR) continue;
    if (count <= 0) return std::nullopt;
    unread.append(buffer.data(), count);
    end = unread.find('\n', unread.size() - count);
  }
  std::string line = unread.substr(0, end);
  unread.erase(0, end + 1);
  return line;
}

bool Child::await_output(std::chrono::milliseconds patience) {
  pollfd readable{.fd = state_->socket.get(), .events = POLLIN};
  return !state_->unread.empty() || ::poll(&readable, 1, static_cast<int>(patience.count())) > 0;
}

void Child::release() { ::shutdown(state_->socket.get(), SHUT_RDWR); }

bool Child::has_ended() { return state_->ending || state_->try_reap(); }

std::string Child::finish(std::chrono::milliseconds patience) {
  constexpr auto after_kill = 2s;  // A process that is stuck in a driver may never die.
  release();
  const auto deadline = Clock::now() + patience;
  while (!has_ended()) {
    if (Clock::now() > deadline) ::kill(state_->pid, SIGKILL);
    if (Clock::now() > deadline + after_kill) state_->ending = "cannot be stopped";
    std::this_thread::sleep_for(1ms);
  }
  return *state_->ending;
}

void write_line_to_parent(std::string_view line) {
  static std::FILE* const channel = ::fdopen(::fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0), "w");
  std::fwrite(line.data(), 1, line.size(), channel);
  std::fputc('\n', channel);
  std::fflush(channel);
}

void divert_stdout() { ::dup2(STDERR_FILENO, STDOUT_FILENO); }

void adopt_orphans() { ::prctl(PR_SET_CHILD_SUBREAPER, 1); }

// Each pass orphans the next generation, which then becomes ours to kill. A child's pid cannot be reused
// before we reap it, so no other process is ever hit.
void kill_strays() {
  const std::scoped_lock lock(family_mutex);
  for (bool killed = true; killed;) {
    std::vector<pid_t> strays = stray_children();
    std::erase_if(strays, [](pid_t pid) {
      if (::getpgid(pid) == pid)
        ::kill(-pid, SIGKILL);  // A whole group at once outruns one that keeps forking.
      return ::kill(pid, SIGKILL) != 0;
    });
    for (const pid_t pid : strays) ::waitpid(pid, nullptr, 0);
    killed = !strays.empty();
  }
}

}  // namespace traygrid
