// Sends the checkpoints of running packs to the master. One that is still waiting when its successor comes is
// dropped. Any thread may call.
#pragma once

#include "common/protocol/live.hpp"
#include "common/task_queue.hpp"
#include "worker/agent/uploads.hpp"

namespace traygrid::agent {

class Checkpoints {
 public:
  // The folder that holds a checkpoint's blobs, and goes when the last copy of this does.
  using Blobs = std::shared_ptr<const std::filesystem::path>;

  explicit Checkpoints(MasterClient& master) : master_(master) {}

  // `stop` is requested when the attempt ends.
  void send(Checkpoint checkpoint, Blobs blobs, const std::stop_token& stop);

 private:
  struct Line {
    std::stop_token stop;
    Checkpoint waiting;
    Blobs blobs;  // Set while one waits.
    Pieces sent;  // Of the last, which the master still has.
  };

  void send_latest(AttemptId attempt);

  MasterClient& master_;
  std::mutex mutex_;
  std::map<AttemptId, std::shared_ptr<Line>> lines_;
  ThreadPool sender_{1};
};

}  // namespace traygrid::agent
