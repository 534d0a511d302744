#include "worker/tray/menu.hpp"

#include <algorithm>
#include <array>

#include "common/text/printable.hpp"

namespace traygrid::tray {
namespace {

using idle::Request;
using idle::Verb;

constexpr std::size_t jobs_shown = 3;

struct Choice {
  const char* label;
  const char* value;
};

Item command(const char* label, Request request) { return {.label = label, .request = std::move(request)}; }

Item setting(const idle::Status& status, const char* label, const char* rule,
             std::initializer_list<Choice> choices) {
  const std::string present = status.rules.contains(rule) ? status.rules.at(rule) : "";
  Item item{.label = label};
  for (const Choice& choice : choices) {
    item.items.push_back({.label = choice.label,
                          .request = Request{Verb::set, rule, choice.value},
                          .chosen = present == choice.value});
  }
  const bool listed = std::ranges::count(choices, present, &Choice::value) > 0;
  item.items.push_back({.label = "Set by hand: " + printable(present), .chosen = true, .visible = !listed});
  return item;
}

std::vector<Item> settings(const idle::Status& status) {
  const bool always = status.rules.contains("when") && status.rules.at("when") == "always";
  return {
      {.label = "Compute only while nobody is here",
       .request = Request{Verb::set, "when", "idle"},
       .visible = always},
      setting(status, "Hours", "hours",
              {{"Any time", "any"},
               {"Nights and weekends only", "nights,weekends"},
               {"Nights only", "nights"},
               {"Weekends only", "weekends"}}),
      setting(status, "Start when idle for", "idle-after",
              {{"2 minutes", "2m"}, {"10 minutes", "10m"}, {"30 minutes", "30m"}, {"An hour", "1h"}}),
      setting(status, "Cores", "cpus",
              {{"A quarter", "25%"}, {"Half", "50%"}, {"Three quarters", "75%"}, {"All", "100%"}}),
      setting(status, "Memory", "memory", {{"A quarter", "25%"}, {"Half", "50%"}, {"Three quarters", "75%"}}),
      setting(status, "Disk to leave free", "disk-reserve",
              {{"10 GB", "10G"}, {"50 GB", "50G"}, {"200 GB", "200G"}}),
      setting(status, "Graphics card", "gpu", {{"Lend it", "yes"}, {"Leave it alone", "no"}}),
      setting(status, "On battery", "on-battery", {{"Stop", "no"}, {"Go on", "yes"}}),
      setting(status, "While computing", "keep-awake", {{"Stay awake", "yes"}, {"Sleep as usual", "no"}}),
      setting(status, "While asleep", "wake", {{"Leave it alone", "no"}, {"Wake it for work", "yes"}}),
      setting(status, "Keep the processor below", "max-temperature",
              {{"70 °C", "70"}, {"80 °C", "80"}, {"90 °C", "90"}, {"No limit", "none"}}),
      setting(status, "Network speed", "bandwidth",
              {{"1 MB a second", "1M"}, {"10 MB a second", "10M"}, {"No limit", "none"}}),
      setting(status, "On a metered link", "metered", {{"Stop", "no"}, {"Go on", "yes"}}),
      {},
      command("Undo my changes", {Verb::reset})};
}

// A menu neither wraps its text nor lets it be copied.
Item limitation(const idle::Status& status) {
  constexpr std::size_t lines = 6;
  constexpr std::size_t least_letters = 64;
  Item item{.label = idle::describe_limitation(status), .visible = !status.limitation.empty()};
  std::string rest = item.visible ? idle::describe_remedy(status) : "";
  for (std::size_t line = 1; line <= lines; ++line) {
    const std::size_t end = line < lines ? rest.find(' ', least_letters) : std::string::npos;
    item.items.push_back({.label = rest.substr(0, end), .visible = !rest.empty()});
    rest.erase(0, end == std::string::npos ? end : end + 1);
  }
  item.items.push_back(
      {.label = "'traygrid-worker status' prints this, for copying", .visible = item.visible});
  return item;
}

Item contribution(const idle::Status& status) {
  constexpr std::size_t lines = 10;
  Item item{.label = idle::describe(status.contributed)};
  for (std::size_t i = 0; i < lines; ++i) {
    const bool has_helped = i < status.helped.size();
    item.items.push_back({.label = has_helped ? idle::describe(status.helped[i]) : "Nothing yet",
                          .visible = has_helped || i == 0});
  }
  return item;
}

std::vector<Item> commands(const idle::Status& status) {
  return {
      {},
      {.label = "Resume", .request = Request{Verb::resume}, .visible = status.state == idle::State::paused},
      command("Pause for an hour", {.verb = Verb::pause, .value = "1h"}),
      command("Pause until tomorrow", {.verb = Verb::pause, .value = "tomorrow"}),
      command("Pause until resumed", {Verb::pause}),
      command("Finish, then pause", {Verb::finish}),
      {},
      {.label = "Settings", .items = settings(status)},
      {.label = "Open the grid's web page", .url = status.url},
      {.label = "Leave the grid", .items = {command("Yes, take this machine off the grid", {Verb::leave})}}};
}

}  // namespace

View view_of(const idle::Status& status, const std::string& notice) {
  View view{status.state};
  std::vector<Item>& items = view.menu.items;
  items.push_back({.label = idle::headline(status)});
  items.push_back({.label = "Not done: " + printable(notice), .visible = !notice.empty()});
  const std::size_t first_about_worker = items.size();
  items.push_back(limitation(status));
  for (std::size_t i = 0; i < jobs_shown; ++i) {
    const bool runs = i < status.jobs.size();
    items.push_back({.label = runs ? idle::describe(status.jobs[i]) : "No job", .visible = runs});
  }
  items.push_back(contribution(status));
  std::ranges::move(commands(status), std::back_inserter(items));
  for (std::size_t i = first_about_worker; i < items.size(); ++i) items[i].visible &= !status.rules.empty();
  return view;
}

const char* tip_of(idle::State state) {
  constexpr std::array tips{"Computing", "Waiting", "Paused", "Offline"};
  return tips.at(static_cast<std::size_t>(state));
}

}  // namespace traygrid::tray
