#include <doctest/doctest.h>

#include "master/activity/change_log.hpp"
#include "master/activity/forecast.hpp"

namespace traygrid {
namespace {

using namespace std::chrono_literals;

constexpr Forecast::Clock::time_point start{1h};

scheduler::JobRecord running(std::int64_t done, std::int64_t of, int round = 1) {
  constexpr std::int64_t slots = 4;
  return {{1}, JobState::running, round, {of, of - done - slots, slots, done}};
}

TEST_CASE("short packs are forecast by their recent rate, whatever their running time") {
  Forecast forecast;
  forecast.note_runtime(1ms);
  for (int second = 0; second < 100; ++second)
    forecast.note_state(running(10L * second, 9000), start + 1s * second);
  CHECK(forecast.time_left(start + 99s)->count() == doctest::Approx(801));
  for (int second = 0; second <= 40; ++second)
    forecast.note_state(running(1000 + 100L * second, 9000), start + 100s + 1s * second);
  CHECK(forecast.time_left(start + 140s)->count() == doctest::Approx(40));
}

TEST_CASE("long packs are forecast by their running time, which a new round forgets") {
  Forecast forecast;
  forecast.note_state(running(0, 16), start);
  CHECK_FALSE(forecast.time_left(start + 1min));
  forecast.note_runtime(1h);
  forecast.note_state(running(4, 16), start + 1h);
  CHECK(forecast.time_left(start + 90min) == 150min);
  forecast.note_state(running(16, 32, 2), start + 4h);
  CHECK_FALSE(forecast.time_left(start + 4h));
}

TEST_CASE("the log lists a job once, and tells a reader that it has fallen behind") {
  ChangeLog log;
  for (const int job : {1, 2, 1}) log.note_change({job});
  const auto changes = log.between(0, log.latest(), 10).value();
  REQUIRE(changes.size() == 2);
  CHECK(changes.back().job.value == 1);
  for (int job = 3; job < 30'000; ++job) log.note_change({job});
  CHECK_FALSE(log.between(0, log.latest(), 10));
  CHECK(log.between(log.latest() - 1, log.latest(), 10)->size() == 1);
}

}  // namespace
}  // namespace traygrid
