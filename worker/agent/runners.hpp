// The agent's runner processes. One is kept after its pack, in case the job's next wants the same seat: a
// command's for a moment, and an app's from round to round, for the sake of what it has loaded.
#pragma once

#include <list>
#include <set>

#include "common/task_queue.hpp"
#include "worker/agent/checkpoints.hpp"
#include "worker/agent/limits.hpp"
#include "worker/agent/software_store.hpp"

namespace traygrid::agent {

class Runners {
 public:
  struct Hooks {
    std::function<void(Result)> finished;
    std::function<void(const Printed&)> printed;
    std::function<void(const Checkpoint&, Checkpoints::Blobs)> saved;
    // For late blobs. It alone is called on a runner's own thread, and may block.
    std::function<BlobCache::Hold(const Part&, const std::stop_token&)> fetch;
  };

  // `loop` is the queue of the one thread that may call, and on which the hooks are called.
  Runners(const Settings& settings, TaskQueue& loop, Hooks hooks);
  ~Runners();

  void start(const JobBrief& job, const runner::Seat& seat, const Software& software,
             const runner::Task& task);
  // Kills the attempt, if it runs, with all that it has started. It gets no result.
  void stop(AttemptId attempt);
  // Suspends or resumes a command, if it runs.
  void set_frozen(AttemptId attempt, bool frozen);
  void tell(AttemptId attempt, const runner::Order& order);
  void retire_idle();
  // Frees the cores of idle runners, and moves packs off cores that they share, if others are free by now.
  void review_cores();
  // The jobs whose runners have been idle for a while, and stay only for a later round.
  std::vector<JobId> awaited_jobs() const;
  void retire_idle_of(JobId job);
  // None of the present runners gets another pack.
  void replace_all();

 private:
  class Runner;

  Runner* find_idle(const JobBrief& job, const runner::Seat& seat);
  void displace_idle(const runner::Seat& seat);
  Runner& take_new(const JobBrief& job, const runner::Seat& seat, const Software& software);

  const Settings& settings_;
  std::filesystem::path scratch_;
  TaskQueue& loop_;
  Hooks hooks_;
  MemoryTally memory_;
  std::list<Runner> runners_;
  std::set<AttemptId>
      unstarted_;  // No runner could be started for these, and the hook has yet to hear of it.
  int started_ = 0;
};

}  // namespace traygrid::agent
