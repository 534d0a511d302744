// Measures a link by the blobs that cross it, while they do. Any number of threads may transfer at once.
#pragma once

#include <algorithm>
#include <chrono>
#include <mutex>

#include "common/protocol/traffic.hpp"

namespace traygrid {

class TransferMeter {
 public:
  using Clock = std::chrono::steady_clock;

  // Gives null for a small blob, which says more of the link's delay than of its rate.
  TransferMeter* for_blob(std::uint64_t bytes) { return bytes >= least_blob_bytes ? this : nullptr; }

  // So many bytes have crossed since `start`. The time in which transfers overlap counts once.
  void count(std::uint64_t bytes, Clock::time_point start) {
    const std::scoped_lock lock(mutex_);
    const Clock::time_point end = Clock::now();
    total_.bytes += bytes;
    total_.seconds += std::chrono::duration<double>(end - std::max(start, counted_until_)).count();
    counted_until_ = end;
  }

  Traffic total() const {
    const std::scoped_lock lock(mutex_);
    return total_;
  }

 private:
  static constexpr std::uint64_t least_blob_bytes = 128 << 10;

  mutable std::mutex mutex_;
  Traffic total_;
  Clock::time_point counted_until_;
};

}  // namespace traygrid
