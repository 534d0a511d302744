#include <unistd.h>

#include <csignal>
#include <mutex>
#include <optional>
#include <set>
#include <utility>

#include "worker/runner/freezer.hpp"
#include "worker/sandbox/usage.hpp"

namespace traygrid::runner {
namespace {

using Clock = std::chrono::steady_clock;

std::mutex mutex;
int holds = 0;  // The agent's freeze, and each Stillness.
bool agent_holds = false;
std::optional<Clock::time_point> frozen_since;
Clock::duration frozen_before{};

// Goes on until a pass finds nobody new, for a process may fork just before its signal arrives. Stopping
// takes parents first and continuing takes children first, so that a parent is never awake to see its child
// stopped.
void signal_descendants(int signal) {
  std::set<pid_t> signalled;
  for (bool again = true; again;) {
    const std::vector<int> tree = sandbox::process_tree(::getpid());
    again = false;
    for (std::size_t i = 1; i < tree.size(); ++i) {
      const pid_t pid = tree[signal == SIGSTOP ? i : tree.size() - i];
      if (signalled.insert(pid).second && ::kill(pid, signal) == 0) again = signal == SIGSTOP;
    }
  }
}

void count_hold(int change) {
  holds += change;
  const bool frozen = holds > 0;
  if (frozen == frozen_since.has_value()) return;
  if (frozen) {
    frozen_since = Clock::now();
  } else {
    frozen_before += Clock::now() - *std::exchange(frozen_since, std::nullopt);
  }
  signal_descendants(frozen ? SIGSTOP : SIGCONT);
}

}  // namespace

void set_frozen(bool frozen) {
  const std::scoped_lock lock(mutex);
  if (std::exchange(agent_holds, frozen) != frozen) count_hold(frozen ? 1 : -1);
}

Stillness::Stillness() {
  const std::scoped_lock lock(mutex);
  count_hold(1);
}

Stillness::~Stillness() {
  const std::scoped_lock lock(mutex);
  count_hold(-1);
}

void ask_descendants_to_end() { signal_descendants(SIGTERM); }

void renew_freeze() {
  const std::scoped_lock lock(mutex);
  if (frozen_since) signal_descendants(SIGSTOP);
}

Clock::time_point running_clock() {
  const std::scoped_lock lock(mutex);
  return frozen_since.value_or(Clock::now()) - frozen_before;
}

}  // namespace traygrid::runner
