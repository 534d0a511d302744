#include "common/text/quantities.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <cmath>
#include <map>

#include "common/base/error.hpp"

namespace traygrid {
namespace {

struct Amount {
  double number = 0;
  std::string unit;  // In lower case.
};

// Takes a number and the letters after it off the front of `text`.
std::optional<Amount> take_amount(std::string_view& text) {
  Amount amount;
  const auto [end, error] =
      std::from_chars(text.data(), text.data() + text.size(), amount.number, std::chars_format::fixed);
  if (error != std::errc{} || !std::isfinite(amount.number) || amount.number < 0) return std::nullopt;
  text.remove_prefix(end - text.data());
  for (; !text.empty(); text.remove_prefix(1)) {
    const auto letter = static_cast<unsigned char>(text.front());
    if (std::isalpha(letter) != 0) {
      amount.unit += static_cast<char>(std::tolower(letter));
    } else if (letter != ' ') {
      break;
    }
  }
  return amount;
}

std::optional<double> seconds_on_clock(std::string_view text) {
  if (std::ranges::count(text, ':') != 2) return std::nullopt;  // "1:30" could be hours or minutes.
  double seconds = 0;
  for (int field = 0; field < 3; ++field) {
    const auto value = parse_integer(text.substr(0, text.find(':')));
    if (!value || *value < 0) return std::nullopt;
    seconds = seconds * 60 + static_cast<double>(*value);
    text.remove_prefix(text.find(':') + 1);
  }
  return seconds;
}

std::optional<double> seconds_in_units(std::string_view text) {
  static const std::map<std::string, double> units{{"ms", 1e-3}, {"s", 1},    {"sec", 1},  {"m", 60},
                                                   {"min", 60},  {"h", 3600}, {"d", 86400}};
  double seconds = 0;
  for (bool first = true; first || !text.empty(); first = false) {
    const auto amount = take_amount(text);
    if (amount && first && text.empty() && amount->unit.empty()) return amount->number;
    if (!amount || !units.contains(amount->unit)) return std::nullopt;
    seconds += amount->number * units.at(amount->unit);
  }
  return seconds;
}

}  // namespace

std::optional<std::int64_t> parse_integer(std::string_view text) {
  std::int64_t value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc{} || end != text.data() + text.size()) return std::nullopt;
  return value;
}

std::uint64_t parse_size(std::string_view text) {
  constexpr double largest = 1e18;
  std::string_view rest = text;
  if (const auto amount = take_amount(rest); amount && rest.empty()) {
    double bytes = amount->number;
    for (const std::string prefix : {"", "k", "m", "g", "t"}) {
      const bool named =
          amount->unit == prefix || amount->unit == prefix + "b" || amount->unit == prefix + "ib";
      if (named && bytes < largest) return static_cast<std::uint64_t>(bytes);
      bytes *= 1024;
    }
  }
  throw bad_input("'{}' is not a size: write it like 512M or 4G", text);
}

std::chrono::milliseconds parse_duration(std::string_view text) {
  constexpr double longest = 1e9;
  const auto seconds =
      text.find(':') == std::string_view::npos ? seconds_in_units(text) : seconds_on_clock(text);
  if (!seconds || *seconds > longest)
    throw bad_input("'{}' is not a time: write it like 30s, 10m, 1h30m or 1:30:00", text);
  return std::chrono::milliseconds(std::llround(*seconds * 1000));
}

std::string format_size(std::uint64_t bytes) {
  constexpr std::array units{"B", "KiB", "MiB", "GiB", "TiB"};
  auto amount = static_cast<double>(bytes);
  std::size_t unit = 0;
  for (; amount >= 1024 && unit + 1 < units.size(); ++unit) amount /= 1024;
  return fmt::format("{:.{}f} {}", amount, unit > 0 && amount < 100 ? 1 : 0, units.at(unit));
}

std::string format_duration(std::chrono::duration<double> time) {
  const auto seconds = std::llround(time.count());
  if (time.count() < 10) return fmt::format("{:.1f}s", time.count());
  if (seconds < 60) return fmt::format("{}s", seconds);
  if (seconds < 3600) return fmt::format("{}m{:02}s", seconds / 60, seconds % 60);
  if (seconds < 86400) return fmt::format("{}h{:02}m", seconds / 3600, seconds / 60 % 60);
  return fmt::format("{}d{:02}h", seconds / 86400, seconds / 3600 % 24);
}

std::string counted(std::int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace traygrid
