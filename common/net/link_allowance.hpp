// How much of the machine's link its owner lends. All of a process's connections share it.
#pragma once

#include <atomic>
#include <chrono>
#include <mutex>

#include "common/pause.hpp"

namespace traygrid {

class LinkAllowance {
 public:
  // A rate of 0 is no limit. `bars_files` stops blobs and releases, but not the talk with the master.
  void set(std::uint64_t bytes_per_second, bool bars_files) {
    bytes_per_second_ = bytes_per_second;
    bars_files_ = bars_files;
  }
  bool bars_files() const { return bars_files_; }

  // So many bytes have crossed. A file's transfer waits until all that have are paid for.
  void spend(std::size_t bytes, bool is_file, const std::stop_token& stop) {
    const std::uint64_t rate = bytes_per_second_;
    if (rate == 0) return;
    constexpr std::chrono::milliseconds burst{50};
    std::unique_lock lock(mutex_);
    const Clock::time_point now = Clock::now();
    paid_until_ =
        std::max(paid_until_, now - burst) + std::chrono::nanoseconds(bytes * std::nano::den / rate);
    const auto wait = std::chrono::floor<std::chrono::milliseconds>(paid_until_ - now);
    lock.unlock();
    if (is_file && wait.count() > 0) pause(wait, stop);
  }

 private:
  using Clock = std::chrono::steady_clock;

  std::atomic<std::uint64_t> bytes_per_second_ = 0;
  std::atomic<bool> bars_files_ = false;
  std::mutex mutex_;
  Clock::time_point paid_until_;
};

inline LinkAllowance& link_allowance() {
  static LinkAllowance allowance;
  return allowance;
}

}  // namespace traygrid
