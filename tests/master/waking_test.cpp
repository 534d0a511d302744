#include "master/fleet/waking.hpp"

#include <doctest/doctest.h>

using namespace traygrid;
using namespace traygrid::fleet;
using namespace std::chrono_literals;

namespace {

constexpr std::int64_t minute_ms = 60'000;
constexpr std::int64_t thursday_ms = std::int64_t{3000} * 7 * 24 * 60 * minute_ms;

Presence desktop_at(const std::string& address, const std::string& network = "10.0.0.0/24") {
  return {.seen_ms = thursday_ms,
          .address = address,
          .absence = Absence::asleep,
          .networks = {{address, network, "02:00:00:00:00:01"}},
          .wake = WakeConsent{std::string(half_hours_in_week, '1')}};
}

// Gives the minutes of one day at which a machine that never answers is called.
std::vector<int> minutes_of_tries(Presence presence) {
  std::vector<int> minutes;
  for (int minute = 0; minute < 24 * 60; ++minute) {
    if (!is_due_for_waking(presence, thursday_ms + minute * minute_ms, 1min)) continue;
    minutes.push_back(minute);
    presence.woken_ms = thursday_ms + minute * minute_ms;
    ++presence.wake_tries;
  }
  return minutes;
}

// The sleeper is worker 1, and the others follow it. Each has a machine of its own.
std::vector<std::int64_t> senders_among(const std::vector<Presence>& all) {
  const MachineMarks unknown;
  std::vector<Whereabouts> awake;
  for (std::int64_t i = 1; i < std::ssize(all); ++i) awake.push_back({{i + 1}, &unknown, &all[i]});
  std::vector<std::int64_t> senders;
  for (const Errand& errand : errands_to_wake({{1}, &unknown, all.data()}, awake))
    senders.push_back(errand.sender.value);
  return senders;
}

}  // namespace

TEST_CASE("a machine that does not wake is called less and less often, and then no more") {
  CHECK(minutes_of_tries(desktop_at("10.0.0.1")) == std::vector{0, 1, 5, 21, 85});
}

TEST_CASE("work wakes a machine only with its owner's consent, in its hours and after its rest") {
  Presence desktop = desktop_at("10.0.0.1");
  desktop.wake->rest = 10min;
  CHECK(minutes_of_tries(desktop).front() == 10);
  desktop.wake->hours.replace(0, 4, "0000");
  CHECK(minutes_of_tries(desktop).front() == 120);
  desktop.wake.reset();
  CHECK(minutes_of_tries(desktop).empty());
  CHECK(senders_among({desktop, desktop_at("10.0.0.2")}).empty());
}

TEST_CASE("only neighbours send, two at a time and in turn") {
  std::vector all{desktop_at("10.0.0.1"), desktop_at("10.0.1.2", "10.0.1.0/24"), desktop_at("10.0.0.1")};
  CHECK(senders_among(all).empty());
  for (const char* address : {"10.0.0.4", "10.0.0.5", "10.0.0.6", "10.0.0.7"})
    all.push_back(desktop_at(address));
  CHECK(senders_among(all) == std::vector<std::int64_t>{5, 6});
  all[0].wake_tries = 1;
  CHECK(senders_among(all) == std::vector<std::int64_t>{7, 4});
}

TEST_CASE("of networks with the same numbers, the one behind the sleeper's router is chosen") {
  std::vector all{desktop_at("10.0.0.1"), desktop_at("10.0.0.2"), desktop_at("10.0.0.3")};
  all[0].address = all[2].address = "198.51.100.1";
  all[1].address = "203.0.113.1";
  CHECK(senders_among(all) == std::vector<std::int64_t>{3});
}
