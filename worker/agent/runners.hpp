// The agent's runner processes. One is kept after its pack, in case the job's next wants the same seat: a
// command's for a moment, and an app's from round to round, for the sake of what it has loaded.
#pragma once

#include <list>

#include "common/task_queue.hpp"
#include "worker/agent/limits.hpp"
#include "worker/agent/settings.hpp"
#include "worker/runner/messages.hpp"

namespace traygrid::agent {

class Runners {
 public:
  using Finished = std::function<void(Result)>;

  // `loop` is the queue of the one thread that may call, and on which `finished` is called.
  Runners(const Settings& settings, TaskQueue& loop, Finished finished);
  ~Runners();

  void start(const JobBrief& job, const runner::Seat& seat, const runner::Task& task);
  // Kills the attempt, if it runs, with all that it has started. It gets no result.
  void stop(AttemptId attempt);
  // Suspends or resumes a command, if it runs.
  void set_frozen(AttemptId attempt, bool frozen);
  void retire_idle();
  // The jobs whose runners have been idle for a while, and stay only for a later round.
  std::vector<JobId> awaited_jobs() const;
  void retire_idle_of(JobId job);

 private:
  class Runner;

  Runner& find_or_start(const JobBrief& job, const runner::Seat& seat);

  const Settings& settings_;
  TaskQueue& loop_;
  Finished finished_;
  MemoryTally memory_;
  std::list<Runner> runners_;
  int started_ = 0;
};

}  // namespace traygrid::agent
