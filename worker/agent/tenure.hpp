// How long a pilot stays: until its wall time is near, or until it has had nothing to do for a while.
#pragma once

#include <functional>
#include <mutex>
#include <thread>

#include "worker/agent/settings.hpp"

namespace traygrid::agent {

class Tenure {
 public:
  // `end` is called once, on a thread of the tenure's own; for a worker that is no pilot, never.
  Tenure(const std::optional<PilotSettings>& settings, std::function<void()> end);

  // Nothing without a wall time.
  std::optional<std::chrono::milliseconds> time_left() const;
  // Until the first call the pilot counts as starting, and is given longer.
  void note_activity(bool computing, bool has_results);

 private:
  using Clock = std::chrono::steady_clock;

  std::optional<std::string> reason_to_end() const;

  PilotSettings settings_;
  Clock::time_point start_ = Clock::now();
  mutable std::mutex mutex_;
  bool computing_ = false;
  Clock::time_point idle_since_ = start_;
  std::chrono::milliseconds least_patience_;
  std::jthread watchman_;
};

}  // namespace traygrid::agent
