#include <sys/resource.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <future>
#include <sstream>
#include <string>
#include <thread>
#include <utility>

#include "worker/hardware/proc_linux.hpp"
#include "worker/sandbox/layers_linux.hpp"
#include "worker/sandbox/process_limit.hpp"

namespace traygrid::sandbox {
namespace {

// A keeper, and the runner's three threads.
constexpr int tasks_of_runner = 4;
// A pack with fewer is not to blame for a limit that we cannot read, such as a control group's.
constexpr int many_tasks = 64;

// Many programs size their pools by the machine's cores, however few of them they may use.
int most_tasks_of_pack() {
  constexpr int on_any_machine = 1024;
  constexpr int for_each_core = 16;
  static const int most =
      std::max(on_any_machine, for_each_core * static_cast<int>(::sysconf(_SC_NPROCESSORS_CONF)));
  return most;
}

// Older kernels count all of the account's processes against a limit that is set within a user namespace.
bool counts_within_namespace() {
  constexpr std::pair first_version{5, 14};
  utsname system{};
  ::uname(&system);
  std::pair version{0, 0};
  char dot = 0;
  std::istringstream(system.release) >> version.first >> dot >> version.second;
  return version >= first_version;
}

// The system does not hold root to it.
std::optional<rlim_t> account_limit() {
  rlimit limit{};
  if (::getrlimit(RLIMIT_NPROC, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY || ::getuid() == 0)
    return std::nullopt;
  return limit.rlim_cur;
}

rlim_t reserve_of(rlim_t limit) { return limit / 8; }

bool can_start_threads(int count) {
  std::vector<std::jthread> threads;
  std::promise<void> counted;  // It goes first, which lets the threads end.
  const std::shared_future<void> end = counted.get_future();
  try {
    while (std::ssize(threads) < count) threads.emplace_back([end] { end.wait(); });
    return true;
  } catch (const std::system_error&) {
    return false;
  }
}

rlim_t tasks_of_account() {
  rlim_t tasks = 0;
  for (const std::filesystem::path& entry : proc::entries_of("/proc")) {
    if (std::isdigit(entry.filename().c_str()[0]) == 0) continue;
    if (auto status = proc::numbers_in(entry / "status"); status["Uid"] == ::getuid())
      tasks += status["Threads"];
  }
  return tasks;
}

}  // namespace

void leave_processes_to_worker() {
  if (const auto limit = account_limit()) {
    const rlimit lower{*limit - reserve_of(*limit), *limit - reserve_of(*limit)};
    ::setrlimit(RLIMIT_NPROC, &lower);
  }
}

// It is a little above the agent's figure, so that the agent can tell the pack why it failed.
void limit_processes_of_namespace() {
  rlimit limit{};
  if (!counts_within_namespace() || ::getrlimit(RLIMIT_NPROC, &limit) != 0) return;
  limit.rlim_cur = limit.rlim_max =
      std::min<rlim_t>(limit.rlim_cur, most_tasks_of_pack() + 2 * tasks_of_runner);
  must(::setrlimit(RLIMIT_NPROC, &limit), "limit the processes");
}

void await_room_for_threads() {
  using namespace std::chrono_literals;
  const auto deadline = std::chrono::steady_clock::now() + wait_for_processes;
  while (!can_start_threads(tasks_of_runner) && std::chrono::steady_clock::now() < deadline)
    std::this_thread::sleep_for(50ms);
}

// Counting all the account's is slow, so it is done only for a pack that may be to blame.
std::optional<int> processes_if_used_up(const std::vector<int>& pack) {
  int tasks = 0;
  for (const int process : pack)
    tasks += static_cast<int>(proc::numbers_in(proc::folder_of(process) / "status")["Threads"]);
  if (tasks > most_tasks_of_pack() + tasks_of_runner) return tasks;
  const auto limit = account_limit();
  const bool meets_limit =
      limit && std::cmp_greater(tasks, std::max(reserve_of(*limit), rlim_t{2} * tasks_of_runner)) &&
      tasks_of_account() + tasks_of_runner > *limit - reserve_of(*limit);
  return meets_limit || (tasks >= many_tasks && !can_start_threads(1)) ? std::optional(tasks) : std::nullopt;
}

}  // namespace traygrid::sandbox
