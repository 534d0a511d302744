// Sends the checkpoints of running packs to the master. One that is still waiting when its successor comes is
// dropped. Any thread may call.
#pragma once

#include "common/net/master_client.hpp"
#include "common/protocol/live.hpp"
#include "common/task_queue.hpp"
#include "worker/agent/core/pieces.hpp"
#include "worker/agent/notify.hpp"

namespace traygrid::agent {

class Checkpoints {
 public:
  // The folder that holds a checkpoint's blobs, and goes when the last copy of this does.
  using Blobs = std::shared_ptr<const std::filesystem::path>;

  // The core is notified of a checkpoint that the master refuses.
  Checkpoints(MasterClient& master, Notify notify) : master_(master), notify_(std::move(notify)) {}

  // `is_sound` is asked first, on another thread, whether what the pack has computed so far can be trusted.
  // `stop` is requested when the attempt ends.
  void send(Checkpoint checkpoint, Blobs blobs, std::function<bool()> is_sound, const std::stop_token& stop);

 private:
  struct Line {
    std::stop_token stop;
    std::function<bool()> is_sound;
    Checkpoint waiting;
    Blobs blobs;  // Set while one waits.
    Pieces sent;  // Of the last, which the master still has.
  };

  void send_latest(AttemptId attempt);
  std::optional<std::string> refusal_of(Line& line, Checkpoint checkpoint,
                                        const std::filesystem::path& folder);

  MasterClient& master_;
  Notify notify_;
  std::mutex mutex_;
  std::map<AttemptId, std::shared_ptr<Line>> lines_;
  ThreadPool sender_{1};
};

}  // namespace traygrid::agent
