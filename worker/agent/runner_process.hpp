// One runner's process and folders. A single thread starts it, and does all the waiting for it.
#pragma once

#include <atomic>
#include <functional>

#include "common/os/child.hpp"
#include "worker/agent/confinement.hpp"
#include "worker/agent/limits.hpp"

namespace traygrid::agent {

class RunnerProcess {
 public:
  RunnerProcess(std::string_view program, sandbox::Policy policy, MemoryTally& memory);
  ~RunnerProcess() { end(); }

  // These three throw if it cannot start, or ends.
  void start();
  // `setup` must have its policy, and outlive it.
  void introduce(const runner::Setup& setup);
  // What comes before the result goes to `meanwhile`.
  Result run(const runner::Task& task, const Limits& limits,
             const std::function<void(runner::Word)>& meanwhile);
  // Whether the last pack has made it unfit for another, as by breaking a limit. Its result can still be
  // taken.
  bool is_spent() const { return spent_; }
  // Kills all that it has started, and removes its folders.
  void end();

  // Any thread may call these, also before it has started.
  void tell(const runner::Order& order);
  void release();
  // It takes effect before the next task, or within a moment if one runs.
  void hold_to(std::vector<int> cores);
  // Only between tasks. Whether the process has ended meanwhile, or its folder has been removed.
  bool has_gone();

 private:
  void move_to_cores();
  Result halt(Result breach);
  std::string ending();

  std::string program_;
  sandbox::Policy policy_;
  MemoryTally& memory_;
  std::optional<BlobGrants> grants_;
  std::optional<sandbox::Enclosure> enclosure_;
  std::optional<Watch> watch_;
  std::optional<Child> child_;
  std::filesystem::path shortcut_;
  bool runs_plugin_ = false;
  bool spent_ = false;
  bool ended_ = false;

  std::mutex writing_;
  std::vector<std::string> unsaid_;
  bool listening_ = false;
  std::atomic<bool> frozen_ = false;
  std::mutex releasing_;  // Apart, for a release must end a write that is stuck.
  Child* releasable_ = nullptr;
  bool released_ = false;
  bool is_ready_ = false;
  std::vector<int> new_cores_;  // Those that it has yet to be moved to.
};

// Logs what it cannot remove.
void remove_scratch(const std::filesystem::path& folder);

}  // namespace traygrid::agent
