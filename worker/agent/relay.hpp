// Passes on what running packs print, a few times a second, for as long as the master says that someone
// follows them.
#pragma once

#include <map>

#include "common/net/master_client.hpp"
#include "common/task_queue.hpp"
#include "worker/runner/core/messages.hpp"

namespace traygrid::agent {

class Relay {
 public:
  // `loop` is the queue of the one thread that may call.
  Relay(MasterClient& master, TaskQueue& loop) : master_(master), loop_(loop) {}

  // From the first byte. `stop` is requested when the attempt ends.
  void begin(AttemptId attempt, const std::stop_token& stop);
  // What to ask the runners now.
  std::vector<runner::Inquiry> due_inquiries();
  void pass_on(Printed printed);

 private:
  struct Followed {
    runner::Inquiry next;
    std::stop_token stop;
    TaskQueue::Clock::time_point due;
  };

  MasterClient& master_;
  TaskQueue& loop_;
  std::map<AttemptId, Followed> followed_;
  ThreadPool sender_{1};
};

}  // namespace traygrid::agent
