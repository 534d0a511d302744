#include "worker/idle/record.hpp"

#include <algorithm>
#include <array>

#include "common/base/error.hpp"
#include "common/os/disk.hpp"
#include "common/protocol/json.hpp"
#include "common/text/quantities.hpp"
#include "worker/idle/platform.hpp"

namespace traygrid::idle {

void Record::credit_pack(const std::string& owner, const std::string& app, double core_seconds) {
  constexpr std::size_t most_kept = 20;
  auto help =
      std::ranges::find_if(helped, [&](const Help& each) { return each.owner == owner && each.app == app; });
  if (help == helped.end()) help = helped.insert(help, {owner, app});
  for (Contribution* sum : {&contributed, &help->given}) {
    ++sum->packs;
    sum->core_seconds += core_seconds;
  }
  std::rotate(helped.begin(), help, help + 1);
  helped.resize(std::min(helped.size(), most_kept));
}

Record load_record(const std::filesystem::path& file) {
  if (!std::filesystem::exists(file)) return {};
  try {
    return from_json<Record>(read_file(file));
  } catch (const Error& error) {
    throw bad_input("{}: {}; delete it, and choose the owner's settings again", file.string(), error.what());
  }
}

std::optional<std::int64_t> end_of_pause(std::string_view length, std::time_t now) {
  if (length.empty()) return std::nullopt;
  if (length != "tomorrow")
    return now + std::chrono::ceil<std::chrono::seconds>(parse_duration(length)).count();
  const std::tm today = local_calendar(now);
  std::tm midnight{
      .tm_mday = today.tm_mday + 1, .tm_mon = today.tm_mon, .tm_year = today.tm_year, .tm_isdst = -1};
  return std::mktime(&midnight);
}

std::optional<std::string> describe(const Pause& pause, std::time_t now) {
  if (pause.after_packs) return "as soon as its packs have ended";
  if (!pause.until) return "until resumed";
  if (*pause.until <= now) return std::nullopt;
  const std::tm end = local_calendar(*pause.until);
  std::array<char, 64> text{};
  std::strftime(text.data(), text.size(), "until %a %d %b, %H:%M", &end);
  return text.data();
}

}  // namespace traygrid::idle
