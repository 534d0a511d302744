// What we have learnt of the largest request that reaches the master. Any thread may call.
#pragma once

#include <algorithm>
#include <bit>
#include <chrono>
#include <cstdint>
#include <mutex>

#include "common/base/error.hpp"

namespace traygrid {

// The master is there, but something on the way did not let a large request through.
class BodyRefused : public Error {
 public:
  explicit BodyRefused(const Error& error) : Error(error) {}
};

class BodyLimit {
 public:
  // A request up to this size that fails has some other trouble.
  static constexpr std::size_t least_bytes = 32 << 10;

  std::size_t bytes() const {
    const std::scoped_lock lock(mutex_);
    return current();
  }

  void note_refusal(std::size_t body_bytes) {
    const std::scoped_lock lock(mutex_);
    bytes_ = std::min(current(), std::bit_floor(body_bytes - 1));
    expiry_ = Clock::now() + memory;
  }

 private:
  using Clock = std::chrono::steady_clock;

  // A broken connection may have been mere bad luck, and a laptop may move to a better network.
  static constexpr std::chrono::hours memory{1};

  std::size_t current() const { return Clock::now() < expiry_ ? bytes_ : SIZE_MAX; }

  mutable std::mutex mutex_;
  std::size_t bytes_ = SIZE_MAX;
  Clock::time_point expiry_;
};

}  // namespace traygrid
