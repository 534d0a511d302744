// Keeps one sync with the master under way at all times.
//
// With nothing to report, that sync is a long poll. When the worker has news, a second request overtakes the
// poll, and the poll's reply is ignored as if lost; the protocol makes up for lost replies.
#pragma once

#include <map>

#include "common/net/master_client.hpp"
#include "common/pause.hpp"
#include "common/protocol/work.hpp"
#include "common/task_queue.hpp"

namespace traygrid::agent {

class Link {
 public:
  using Clock = TaskQueue::Clock;

  struct Hooks {
    std::function<SyncRequest()> compose;
    std::function<void(const SyncReply&)> receive;
  };

  // `loop` is the queue of the one thread that may call. A refusal by the master is thrown from a task on it.
  Link(MasterClient& master, TaskQueue& loop, std::string session, Hooks hooks);
  ~Link() { stop_.request_stop(); }

  // Sends a request if one is due, and says when to look again. Unless in a hurry, it gathers news for a
  // moment.
  Clock::time_point update(bool hurry);
  // Sends the profile with each request until one is answered.
  void announce(WorkerProfile profile);
  bool is_in_touch() const { return !cut_off_; }
  // One last try to hand in results and give back the rest.
  void say_goodbye();

 private:
  SyncRequest stamped(SyncRequest request);
  void send(SyncRequest request);
  void call_and_post(const SyncRequest& request, std::chrono::milliseconds patience);
  void give_up_oversized(std::vector<Result>& results) const;
  void take_reply(std::int64_t sequence, const SyncReply& reply);
  void take_error(std::int64_t sequence, const Error& error);

  MasterClient& master_;
  TaskQueue& loop_;
  std::string session_;
  Hooks hooks_;

  std::int64_t sequence_ = 0;
  int under_way_ = 0;
  bool awaiting_latest_ = false;
  std::optional<Holdings> polling_with_;  // Set if the latest request is a poll.
  std::optional<Withholding> last_withheld_;
  std::optional<WorkerProfile> new_profile_;
  bool profile_sent_ = false;
  Clock::time_point last_sent_;
  Clock::time_point not_before_;
  std::chrono::milliseconds poll_time_ = std::chrono::seconds(30);
  Backoff backoff_{std::chrono::milliseconds(50), std::chrono::seconds(2)};
  bool cut_off_ = false;
  std::map<AttemptId, int> refusals_;  // How often a result was too large even alone.

  std::stop_source stop_;
  ThreadPool lanes_;
};

}  // namespace traygrid::agent
