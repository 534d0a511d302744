#include "worker/idle/hours.hpp"

#include <algorithm>
#include <optional>
#include <sstream>
#include <string>

#include "common/base/error.hpp"
#include "common/text/quantities.hpp"

namespace traygrid::idle {
namespace {

using namespace std::chrono_literals;
using std::chrono::minutes;

constexpr std::pair<minutes, minutes> whole_day{0h, 24h};
constexpr std::pair<minutes, minutes> night{19h, 7h};

std::optional<minutes> parse_time(std::string_view text) {
  const auto colon = text.find(':');
  const auto hour = parse_integer(text.substr(0, colon));
  const auto minute = colon == std::string_view::npos ? 0 : parse_integer(text.substr(colon + 1));
  if (!hour || !minute || *hour < 0 || *hour > 24 || *minute < 0 || *minute > 59) return std::nullopt;
  const minutes time = std::chrono::hours(*hour) + minutes(*minute);
  return time <= 24h ? std::optional(time) : std::nullopt;
}

std::pair<minutes, minutes> parse_span(std::string_view text) {
  if (text == "any") return whole_day;
  if (text == "nights") return night;
  const auto dash = text.find('-');
  const auto from = parse_time(text.substr(0, dash));
  const auto to = dash == std::string_view::npos ? std::nullopt : parse_time(text.substr(dash + 1));
  if (!from || !to || from == to)
    throw bad_input("'{}' is none of any, nights, weekends or a span such as 22:00-6:30", text);
  return {*from, *to};
}

}  // namespace

Hours Hours::parse(std::string_view text) {
  Hours hours;
  std::istringstream list(std::string(text) + ',');
  for (std::string item; std::getline(list, item, ',');) {
    std::erase(item, ' ');
    if (item == "weekends") {
      hours.weekends_ = true;
    } else {
      hours.spans_.push_back(parse_span(item));
    }
  }
  return hours;
}

bool Hours::include(LocalTime now) const {
  if (weekends_ && (now.day == std::chrono::Saturday || now.day == std::chrono::Sunday)) return true;
  return std::ranges::any_of(spans_, [&](const auto& span) {
    const auto& [from, to] = span;
    return from < to ? now.time >= from && now.time < to : now.time >= from || now.time < to;
  });
}

}  // namespace traygrid::idle
