// How fast blobs travel between a worker and the master, by the worker's own account.
#pragma once

#include "master/scheduler/events.hpp"

namespace traygrid::scheduler {

// Both rates are in bytes a second. A worker that is thought slow gets no work by which to prove otherwise,
// so old measurements are forgotten.
class LinkRate {
 public:
  void note(const Traffic& total, Time now) {
    constexpr double least_bytes = 1 << 20;
    constexpr double least_seconds = 0.25;
    constexpr double fading = 0.8;
    if (total.bytes < counted_.bytes) counted_ = {};  // The worker has restarted.
    const auto bytes = static_cast<double>(total.bytes - counted_.bytes);
    const double seconds = total.seconds - counted_.seconds;
    if (!(seconds > 0) || (bytes < least_bytes && seconds < least_seconds)) return;
    latest_ = std::clamp(bytes / seconds, 1e3, 1e11);
    best_ = is_known(now) ? std::max(latest_, fading * best_) : latest_;
    counted_ = total;
    known_until_ = now + memory;
  }

  // Other workers may have been using the master's link at the time.
  double latest(Time now) const { return is_known(now) ? latest_ : usual_link_bytes_per_second; }
  // This is nearer to what its own link can carry.
  double best(Time now) const { return is_known(now) ? best_ : usual_link_bytes_per_second; }

 private:
  static constexpr Time memory = std::chrono::minutes(10);

  bool is_known(Time now) const { return now < known_until_; }

  Traffic counted_;
  double latest_ = 0;
  double best_ = 0;
  Time known_until_{};
};

}  // namespace traygrid::scheduler
