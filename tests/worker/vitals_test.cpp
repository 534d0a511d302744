#include <doctest/doctest.h>

#include "common/base/error.hpp"
#include "common/log.hpp"
#include "worker/idle/judge.hpp"
#include "worker/vitals/recent_log.hpp"
#include "worker/vitals/wake_on_lan.hpp"

using namespace traygrid;
using namespace std::chrono_literals;

TEST_CASE("the log that admins read has no token, password, signature or home folder") {
  const auto redact = [](const char* text) { return vitals::redact(text, "s3cret", "/home/ada"); };
  CHECK(redact("the credential s3cret is refused") == "the credential (hidden) is refused");
  CHECK(redact("cannot join https://grid:7447/#token=abc&pin=12 yet") ==
        "cannot join https://grid:7447/ yet");
  CHECK(redact("'token=abc&pin=12' is no invite") == "'token=(hidden)&pin=12' is no invite");
  CHECK(redact("via http://ada:p@ss?#@proxy:3128 and https://s3/blob?X-Amz-Signature=f") ==
        "via http://proxy:3128 and https://s3/blob");
  CHECK(redact("cannot read /home/ada/.local/share") == "cannot read ~/.local/share");
  CHECK(vitals::redact("/usr/bin", "", "/") == "/usr/bin");
}

TEST_CASE("the recent log is bounded, and lacks what is for the owner alone") {
  vitals::keep_recent_log();
  log::keep_to_warnings();
  for (std::size_t i = 0; i <= most_log_lines; ++i) log::info("line {}", i);
  log::write_privately(log::Level::info, "somebody is at the desktop");
  log::observe(nullptr);

  const vitals::LogExcerpt all = vitals::recent_log(0);
  REQUIRE(all.lines.size() == most_log_lines);
  CHECK(all.lines.front().text == "line 1");
  CHECK(all.lines.back().text == "line 200");
  CHECK(vitals::recent_log(all.end - 1).lines.size() == 1);
  CHECK(vitals::recent_log(all.end).lines.empty());
}

TEST_CASE("a wake-up packet is refused unless it is for one card in one of the machine's networks") {
  for (const char* mac : {"", "02:00:00:00:00", "02:00:00:00:00:01:02", "02-00-00-00-00-01", "2:0:0:0:0:1",
                          "ff:ff:ff:ff:ff:ff", "01:00:5e:00:00:01", "00:00:00:00:00:00"}) {
    CHECK_THROWS_WITH(vitals::send_magic_packet({"192.0.2.0/24", mac}, {}),
                      "that is not the address of a network card");
  }
  const std::vector<vitals::Interface> own{
      {.address = 0xC0000207, .prefix_length = 24, .mac = {2, 0, 0, 0, 0, 7}}};
  for (const char* network : {"", "192.0.2.0/25", "192.0.2.9/32", "192.0.2.255", "198.51.100.0/24"}) {
    CHECK_THROWS_WITH(vitals::send_magic_packet({network, "02:00:00:00:00:01"}, own),
                      "this machine is not in that network");
  }
  CHECK(vitals::describe(own[0], true) == NetworkPlace{"192.0.2.7", "192.0.2.0/24", "02:00:00:00:00:07"});
  CHECK(vitals::describe(own[0], false).mac.empty());
  CHECK(vitals::wakeable_among({{.prefix_length = 0}, {.prefix_length = 31}, {.prefix_length = 32}}).empty());
}

TEST_CASE("an owner's hours reach the master in universal time") {
  // Unix time began on a Thursday. This owner is two hours ahead of it.
  const std::chrono::sys_seconds now(std::chrono::weeks(3000) + 23h + 10min);
  const idle::LocalTime local{std::chrono::Friday, 1h + 10min};
  const std::string daily = idle::half_hours_within(idle::Hours::parse("1:15-3:00"), now, local);
  std::string day = "11" + std::string(45, '0') + "1";
  for (std::size_t start = 0; start < half_hours_in_week; start += day.size())
    CHECK(daily.substr(start, 48) == day);
  const std::string weekends = idle::half_hours_within(idle::Hours::parse("weekends"), now, local);
  CHECK(weekends.find('1') == 2 * 48 - 4);
  CHECK(weekends.rfind('1') == 4 * 48 - 5);
}
