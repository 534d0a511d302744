// Bounds how many threads wait for one service, so that one that hangs leaves the master some for its other
// work. More may queue only while those inside keep moving.
#pragma once

#include <chrono>
#include <condition_variable>
#include <memory>
#include <mutex>

namespace traygrid {

class Turnstile {
 public:
  struct Leave {
    void operator()(Turnstile* turnstile) const {
      const std::scoped_lock lock(turnstile->mutex_);
      ++turnstile->places_;
      turnstile->last_turn_ = Clock::now();
      turnstile->freed_.notify_one();
    }
  };
  using Place = std::unique_ptr<Turnstile, Leave>;

  explicit Turnstile(int places) : places_(places) {}

  // Null if all places are taken, and nobody has come out for a while.
  Place enter() {
    std::unique_lock lock(mutex_);
    while (places_ == 0) {
      const Clock::time_point deadline = last_turn_ + standstill;
      if (Clock::now() >= deadline) return nullptr;
      freed_.wait_until(lock, deadline);
    }
    --places_;
    last_turn_ = Clock::now();
    return Place(this);
  }

 private:
  using Clock = std::chrono::steady_clock;

  static constexpr std::chrono::seconds standstill{2};

  std::mutex mutex_;
  std::condition_variable freed_;
  int places_;
  Clock::time_point last_turn_;
};

}  // namespace traygrid
