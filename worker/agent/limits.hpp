// Holds running packs to their memory, disk and process limits, and to their low priority, by looking at them
// from outside a few times a second. Unlike a control group, that needs no privilege.
#pragma once

#include <map>
#include <mutex>

#include "worker/runner/core/messages.hpp"
#include "worker/sandbox/enclosure.hpp"

namespace traygrid::agent {

// The owner's, for all packs together. 0 for none.
struct Limits {
  std::uint64_t memory_bytes = 0;
  std::uint64_t disk_reserve_bytes = 0;
};

// What each running pack holds. Any thread may call.
class MemoryTally {
 public:
  // Returns what the attempts that were leased before this one hold.
  std::uint64_t note(AttemptId attempt, std::uint64_t bytes);
  void forget(AttemptId attempt);

 private:
  std::mutex mutex_;
  std::map<AttemptId, std::uint64_t> bytes_;
};

// Watches one runner.
class Watch {
 public:
  Watch(const runner::Setup& setup, sandbox::Enclosure& enclosure, MemoryTally& tally);

  // Before each attempt, and with its result. One that failed because the system refused it memory says so.
  void begin(const Limits& limits);
  void explain(Result& result, const Limits& limits) const;

  std::chrono::milliseconds time_to_next_look() const;
  // What becomes of the attempt, if it has to end.
  std::optional<Result> look(AttemptId attempt, const Limits& limits);
  // In place of a look at a frozen attempt, whose memory must not keep others from running.
  void look_away(AttemptId attempt);

 private:
  // The lower of the job's limit and the owner's; 0 if there is neither.
  std::uint64_t allowance(std::uint64_t limit) const;
  std::string out_of_memory(std::string_view what_it_did, std::uint64_t limit) const;
  std::optional<Result> check_runner(AttemptId attempt, const std::vector<int>& tree);
  std::optional<Result> check_memory(AttemptId attempt, const std::vector<int>& tree, std::uint64_t limit);
  std::optional<Result> check_disk(AttemptId attempt, std::uint64_t reserve) const;

  const runner::Setup& setup_;
  sandbox::Enclosure& enclosure_;
  MemoryTally& tally_;
  std::uint64_t room_at_first_;
  int looks_at_stopped_runner_ = 0;
  std::chrono::steady_clock::time_point next_look_;
};

}  // namespace traygrid::agent
