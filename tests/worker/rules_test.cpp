#include <doctest/doctest.h>

#include "common/base/error.hpp"
#include "common/protocol/json.hpp"
#include "worker/idle/judge.hpp"
#include "worker/idle/platform.hpp"
#include "worker/idle/record.hpp"

namespace traygrid::idle {
namespace {

using namespace std::chrono_literals;

constexpr std::uint64_t gib = 1 << 30;

Rules rules_with(Choices choices = {}) {
  choices.emplace("when", "idle");
  return parse_rules(choices, {.cpus = 8, .memory_bytes = 16 * gib});
}

// Nobody is logged in, and nothing else runs.
Readings deserted() {
  return {.machine = MachineReadings{.free_disk_bytes = 100 * gib}, .cards = std::vector<CardUse>()};
}

std::string reason(const Readings& readings, const Choices& choices = {}) {
  return judge(rules_with(choices), readings).withheld.value_or(Withholding()).reason;
}

TEST_CASE("by default the grid gets half of a deserted machine") {
  const Ruling ruling = judge(rules_with(), deserted());
  CHECK_FALSE(ruling.withheld);
  CHECK(ruling.limits ==
        Limits{.cpus = 4, .memory_bytes = 8 * gib, .disk_reserve_bytes = 10 * gib, .always_on = false});
}

TEST_CASE("'always' lends everything without a reading, but keeps a pause and the hours") {
  Readings readings;
  CHECK(judge(rules_with({{"when", "always"}}), readings) == Ruling{.limits = {.cpus = 8}});
  CHECK_FALSE(reason(readings, {{"when", "always"}, {"hours", "weekends"}}).empty());
  readings.paused = "until resumed";
  CHECK(judge(rules_with({{"when", "always"}}), readings).withheld.value().paused);
}

TEST_CASE("a desktop is idle after ten minutes without input, unless its screen is held") {
  Readings readings = deserted();
  readings.machine->sessions = {{"ada", true}};
  Sighting& tray = readings.sightings.emplace("ada", Sighting{.idle = 599s})->second;
  CHECK(reason(readings) == "somebody is at the desktop");
  tray.idle = 600s;
  CHECK(reason(readings).empty());
  tray.screen_held = true;
  CHECK(reason(readings) == "a call or a video holds off the screen saver");
  tray.full_screen = true;
  CHECK(reason(readings) == "a program fills the screen");
}

TEST_CASE("cores that are shed for heat are not offered, and with the last the machine waits") {
  CHECK(rules_with().max_celsius == 80);
  CHECK(rules_with({{"max-temperature", "75 °C"}}).max_celsius == 75);
  CHECK_THROWS_WITH(rules_with({{"max-temperature", "180"}}), doctest::Contains("Celsius"));
  Readings readings = deserted();
  readings.cores_shed = 3;
  CHECK(judge(rules_with(), readings).limits.cpus == 1);
  CHECK(reason(readings).empty());
  readings.cores_shed = 4;
  CHECK(reason(readings) == "its processor is too hot");
}

TEST_CASE("packs that may finish before a pause still stop for the owner") {
  Readings readings = deserted();
  readings.paused = "soon";
  readings.is_finishing = true;
  CHECK(judge(rules_with(), readings).withheld.value().lets_packs_finish);
  readings.machine->terminal_idle = 1s;
  CHECK_FALSE(judge(rules_with(), readings).withheld.value().lets_packs_finish);
}

TEST_CASE("the record says who was helped with what, the latest first") {
  Record record;
  record.credit_pack("ada", "refine", 3600);
  record.credit_pack("bob", "command", 1);
  record.credit_pack("ada", "refine", 1800);
  REQUIRE(record.helped.size() == 2);
  CHECK(describe(record.helped[0]) == "refine for ada: 2 packs, 1.5 core-hours");
  CHECK(record.contributed.packs == 3);
}

TEST_CASE("a locked desktop is idle at once, with or without a tray") {
  Readings readings = deserted();
  readings.machine->sessions = {{"ada", true, idle_when_locked}};
  CHECK(reason(readings, {{"idle-after", "24h"}}).empty());
  readings.sightings.emplace("ada", from_json<Sighting>(to_json(Sighting{.idle = idle_when_locked})));
  CHECK(reason(readings, {{"idle-after", "24h"}}).empty());
}

TEST_CASE("unknown idleness is never taken for absence") {
  Readings readings = deserted();
  readings.machine->sessions = {{"ada", true}};
  std::string cause = "traygrid-tray does not run";
  SUBCASE("no tray") {}
  SUBCASE("only another account's tray") { readings.sightings.emplace("bob", Sighting{.idle = 1h}); }
  SUBCASE("a tray that cannot tell") {
    readings.sightings.emplace("ada", Sighting{.problem = cause = "no protocol"});
  }
  SUBCASE("no list of sessions") {
    readings.machine = {.sessions_problem = cause = "no logind", .free_disk_bytes = 99 * gib};
  }
  SUBCASE("no sensor") { readings = {.machine_problem = cause = "it hangs"}; }
  CHECK(reason(readings).starts_with("its idleness is unknown: "));
  CHECK(reason(readings).find(cause) != std::string::npos);
}

TEST_CASE("a desktop that declares itself idle needs no tray, and a tray overrules it") {
  Readings readings = deserted();
  readings.machine->sessions = {{"ada", true, 11min}};
  CHECK(reason(readings).empty());
  readings.sightings.emplace("ada", Sighting{.idle = 0s});
  CHECK(reason(readings) == "somebody is at the desktop");
}

TEST_CASE("terminals, the battery and other programs each hold the machine") {
  Readings readings = deserted();
  Choices lenient;
  SUBCASE("terminal") {
    readings.machine->terminal_idle = 5min;
    lenient = {{"idle-after", "2m"}};
  }
  SUBCASE("battery") {
    readings.machine->on_battery = true;
    lenient = {{"on-battery", "yes"}};
  }
  SUBCASE("load") {
    readings.machine->others_load = 0.3;
    lenient = {{"max-load", "50%"}};
  }
  CHECK_FALSE(reason(readings).empty());
  CHECK_FALSE(judge(rules_with(), readings).needs_room);
  CHECK(reason(readings, lenient).empty());
}

TEST_CASE("a lack of memory or disk needs packs to go, even during a pause") {
  Readings readings = deserted();
  SUBCASE("memory") { readings.machine->free_memory = 0.04; }
  SUBCASE("disk") { readings.machine->free_disk_bytes = 9 * gib; }
  CHECK_FALSE(reason(readings).empty());
  readings.paused = "until resumed";
  CHECK(judge(rules_with(), readings).needs_room);
}

TEST_CASE("a card is not offered if others use it, if that is unknown, or if the owner keeps it") {
  const Hardware hardware{
      .gpus = {{"a", "a"}, {"b", "b"}},
      .paths = {{Backend::cuda, 0, "a", true, "a"}, {Backend::cuda, 1, "b", true, "b"}, {}}};
  Readings readings = deserted();
  const auto offered = [&](const Choices& choices = {}) {
    return within(judge(rules_with(choices), readings).limits, hardware);
  };
  readings.cards = {{"a", gib / 4, 3}, {"b", 0, std::nullopt}};
  CHECK(offered().gpus.size() == 2);
  CHECK(offered({{"gpu", "no"}}).gpus.empty());
  CHECK(offered({{"gpu", "no"}}).paths[2].usable());
  readings.cards->front().others_bytes = 2 * gib;
  CHECK(offered().gpus.size() == 1);
  CHECK(offered().paths[0].problem == "other programs use it");
  readings.cards->back().percent = 90;
  CHECK(offered().gpus.empty());
  readings.cards.reset();
  CHECK(offered().gpus.empty());
}

TEST_CASE("hours span midnight and weekends") {
  using std::chrono::Friday, std::chrono::Sunday;
  const Hours hours = Hours::parse("nights, weekends");
  CHECK(hours.include({Friday, 19h}));
  CHECK(hours.include({Friday, 6h + 59min}));
  CHECK_FALSE(hours.include({Friday, 7h}));
  CHECK(hours.include({Sunday, 12h}));
  CHECK(Hours::parse("12-13:30").include({Friday, 13h + 29min}));
  CHECK_FALSE(Hours::parse("12-13:30").include({Friday, 13h + 30min}));
}

TEST_CASE("a rule that cannot be read is refused by name") {
  const std::vector<std::pair<std::string, std::string>> faults{
      {"hours", ""},    {"hours", "25-3"}, {"hours", "9-9"}, {"hours", "9"},
      {"cpus", "0"},    {"cpus", "101%"},  {"gpu", "may"},   {"memory", "a"},
      {"when", "soon"}, {"max-load", "3"}, {"colour", "red"}};
  for (const auto& fault : faults)
    CHECK_THROWS_WITH_AS(rules_with({fault}), doctest::Contains(fault.first.c_str()), Error);
}

TEST_CASE("a pause ends when it says") {
  constexpr std::time_t now = 1'800'000'000;
  const Pause hour{end_of_pause("1h", now)};
  CHECK(describe(hour, now + 3599));
  CHECK_FALSE(describe(hour, now + 3600));
  CHECK(describe(Pause{end_of_pause("", now)}, 2 * now) == "until resumed");
  const std::time_t tomorrow = end_of_pause("tomorrow", now).value();
  CHECK(local_calendar(tomorrow - 1).tm_yday == local_calendar(now).tm_yday);
  CHECK(local_calendar(tomorrow).tm_yday == local_calendar(now).tm_yday + 1);
}

}  // namespace
}  // namespace traygrid::idle
