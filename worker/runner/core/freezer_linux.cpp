#include <unistd.h>

#include <csignal>
#include <set>

#include "worker/hardware/proc_linux.hpp"
#include "worker/runner/core/freezer.hpp"

namespace traygrid::runner {
namespace {

// Goes on until a pass finds nobody new, for a process may fork just before its signal arrives. Stopping
// takes parents first and continuing takes children first, so that a parent is never awake to see its child
// stopped.
void signal_descendants(int signal) {
  std::set<pid_t> signalled;
  for (bool again = true; again;) {
    const std::vector<int> tree = proc::process_tree(::getpid());
    again = false;
    for (std::size_t i = 1; i < tree.size(); ++i) {
      const pid_t pid = tree[signal == SIGSTOP ? i : tree.size() - i];
      if (signalled.insert(pid).second && ::kill(pid, signal) == 0) again = signal == SIGSTOP;
    }
  }
}

}  // namespace

void suspend_descendants() { signal_descendants(SIGSTOP); }
void resume_descendants() { signal_descendants(SIGCONT); }
void ask_descendants_to_end() { signal_descendants(SIGTERM); }

}  // namespace traygrid::runner
