// The last of what running packs have printed, kept in memory for those that someone follows. Any thread may
// call.
#pragma once

#include <chrono>
#include <map>
#include <mutex>

#include "common/protocol/live.hpp"

namespace traygrid {

class Followers {
 public:
  // Notes that someone follows the attempt. True if its worker has to be asked, or asked again. Throws
  // `unavailable` if too many others are followed.
  bool follow(AttemptId attempt, WorkerId worker);
  // What has come beyond those bytes.
  Printed read(AttemptId attempt, std::uint64_t output_bytes, std::uint64_t error_bytes);
  // Whether more is wanted.
  bool take(WorkerId worker, const Printed& printed);

 private:
  using Clock = std::chrono::steady_clock;

  struct Tail {
    std::uint64_t offset = 0;
    std::string bytes;

    void add(const Stretch& stretch);
    Stretch since(std::uint64_t wanted) const;
  };
  struct Followed {
    WorkerId worker;
    Tail output;
    Tail errors;
    Clock::time_point wanted_until;
    Clock::time_point ask_again;
  };

  void forget_unwanted();

  std::mutex mutex_;
  std::map<AttemptId, Followed> followed_;
};

}  // namespace traygrid
