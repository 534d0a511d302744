// How long a job's present round will yet take.
//
// Where many packs have lately ended, their rate tells, for it takes in all overhead. Where packs are long,
// the running time of the last few does.
#pragma once

#include <chrono>
#include <deque>
#include <optional>

#include "master/scheduler/effects.hpp"

namespace traygrid {

class Forecast {
 public:
  using Clock = std::chrono::steady_clock;
  using Seconds = std::chrono::duration<double>;

  // False if nothing has changed.
  bool note_state(const scheduler::JobRecord& job, Clock::time_point now);
  void note_runtime(Seconds runtime);

  // Nothing while there is no telling.
  std::optional<Seconds> time_left(Clock::time_point now) const;

 private:
  struct Sample {
    Clock::time_point at;
    std::int64_t ended = 0;
  };

  std::optional<Seconds> by_rate(Clock::time_point now) const;
  std::optional<Seconds> by_runtime(Clock::time_point now) const;

  scheduler::JobRecord job_;
  std::deque<Sample> samples_;
  std::optional<Seconds> runtime_;
  Clock::time_point last_start_;  // Of any pack.
};

}  // namespace traygrid
