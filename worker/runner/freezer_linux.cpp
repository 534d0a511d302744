#include <unistd.h>

#include <csignal>
#include <mutex>
#include <optional>
#include <set>
#include <utility>

#include "common/os/spawn_linux.hpp"
#include "worker/runner/freezer.hpp"

namespace traygrid::runner {
namespace {

using Clock = std::chrono::steady_clock;

std::mutex mutex;
std::optional<Clock::time_point> frozen_since;
Clock::duration frozen_before{};

// Goes on until a pass finds nobody new, for a process may fork just before its signal arrives. Stopping
// takes parents first and continuing takes children first, so that a parent is never awake to see its child
// stopped.
void signal_descendants(int signal) {
  std::set<pid_t> signalled;
  for (bool again = true; again;) {
    const auto processes = processes_by_parent();
    std::vector<pid_t> tree{::getpid()};
    for (std::size_t i = 0; i < tree.size(); ++i) {
      for (auto [child, end] = processes.equal_range(tree[i]); child != end; ++child)
        tree.push_back(child->second);
    }
    again = false;
    for (std::size_t i = 1; i < tree.size(); ++i) {
      const pid_t pid = tree[signal == SIGSTOP ? i : tree.size() - i];
      if (signalled.insert(pid).second && ::kill(pid, signal) == 0) again = signal == SIGSTOP;
    }
  }
}

}  // namespace

void set_frozen(bool frozen) {
  const std::scoped_lock lock(mutex);
  if (frozen == frozen_since.has_value()) return;
  if (frozen) {
    frozen_since = Clock::now();
  } else {
    frozen_before += Clock::now() - *std::exchange(frozen_since, std::nullopt);
  }
  signal_descendants(frozen ? SIGSTOP : SIGCONT);
}

void renew_freeze() {
  const std::scoped_lock lock(mutex);
  if (frozen_since) signal_descendants(SIGSTOP);
}

Clock::time_point running_clock() {
  const std::scoped_lock lock(mutex);
  return frozen_since.value_or(Clock::now()) - frozen_before;
}

}  // namespace traygrid::runner
