#include "worker/idle/rules.hpp"

#include <algorithm>
#include <array>
#include <optional>
#include <sstream>

#include "common/base/error.hpp"
#include "common/text/quantities.hpp"
#include "worker/idle/program_key.hpp"

namespace traygrid::idle {
namespace {

constexpr int most_cpus = 4096;
constexpr int whole_percent = 100;
constexpr std::size_t longest_value = 200;

constexpr std::array<RuleText, 14> texts{{
    {"idle-after", "TIME", "How long nobody must have touched the machine [10m]", "10m", "10m"},
    {"hours", "LIST", "When it may compute: any, nights, weekends, 22:00-6:30 [any]", "any", "any"},
    {"cpus", "N", "How many slots to offer, or a share such as 25% [half; with 'always', all]", "50%",
     "100%"},
    {"memory", "SIZE", "How much packs may use, or a share [half; with 'always', all]", "50%", "100%"},
    {"disk-reserve", "SIZE", "How much of the disk to leave free [10G; with 'always', 0]", "10G", "0"},
    {"gpu", "yes|no", "Whether packs may use the GPUs [yes]", "yes", "yes"},
    {"on-battery", "yes|no", "Whether to compute on battery [no]", "no", "yes"},
    {"keep-awake", "yes|no", "Whether to hold off sleep while computing [yes]", "yes", "no"},
    {"wake", "yes|no", "Whether the grid may wake this machine over the network [no]", "no", "no"},
    {"max-load", "SHARE", "Give way when other programs use more of the cores than this [25%]", "25%",
     "100%"},
    {"max-temperature", "DEGREES",
     "Use fewer cores while the processor is hotter, in Celsius [80; with 'always', none]", "80", "none"},
    {"pause-for", "LIST", "Wait while any of these programs runs, such as blender,steam [none]", "none",
     "none"},
    {"bandwidth", "SIZE", "How many bytes a second it may fetch and send, such as 5M [none]", "none", "none"},
    {"metered", "yes|no", "Whether to use a metered link, such as a phone's [no; with 'always', yes]", "no",
     "yes"},
}};

std::optional<double> parse_share(std::string_view text) {
  if (!text.ends_with('%')) return std::nullopt;
  const auto percent = parse_integer(text.substr(0, text.size() - 1));
  if (!percent || *percent < 1 || *percent > whole_percent)
    throw bad_input("'{}' is not a share from 1% to 100%", text);
  return static_cast<double>(*percent) / whole_percent;
}

bool parse_switch(std::string_view text) {
  if (text == "yes" || text == "on" || text == "true") return true;
  if (text == "no" || text == "off" || text == "false") return false;
  throw bad_input("'{}' is neither yes nor no", text);
}

bool parse_always(std::string_view text) {
  if (text != "idle" && text != "always") throw bad_input("'{}' is neither idle nor always", text);
  return text == "always";
}

int parse_cpus(std::string_view text, int all) {
  if (const auto share = parse_share(text)) return std::max(1, static_cast<int>(*share * all));
  const auto count = parse_integer(text);
  if (!count || *count < 1 || *count > most_cpus)
    throw bad_input("'{}' is neither a number from 1 to {} nor a share such as 50%", text, most_cpus);
  return static_cast<int>(*count);
}

std::uint64_t parse_memory(std::string_view text, std::uint64_t all) {
  const auto share = parse_share(text);
  const auto bytes = share ? static_cast<std::uint64_t>(*share * static_cast<double>(all)) : parse_size(text);
  return bytes < all ? bytes : 0;
}

double parse_load(std::string_view text) {
  if (const auto share = parse_share(text)) return *share;
  throw bad_input("'{}' is not a share such as 25%", text);
}

bool is_none(std::string_view text) {
  return text.empty() || text == "none" || text == "off" || text == "no";
}

std::optional<int> parse_temperature(std::string_view text) {
  constexpr int least = 40;
  constexpr int most = 110;
  if (is_none(text)) return std::nullopt;
  const auto degrees = parse_integer(trim(replace_all(replace_all(lower_case(text), "°", ""), "c", "")));
  if (!degrees || *degrees < least || *degrees > most)
    throw bad_input("'{}' is neither none nor from {} to {} degrees Celsius", text, least, most);
  return static_cast<int>(*degrees);
}

std::vector<std::string> parse_programs(std::string_view text) {
  std::vector<std::string> keys;
  std::istringstream list(is_none(text) ? "" : replace_all(text, ";", ","));
  for (std::string name; std::getline(list, name, ',');) {
    if (!trim(name).empty()) keys.push_back(program_key(trim(name)));
  }
  return keys;
}

std::uint64_t parse_rate(std::string_view text) {
  constexpr std::uint64_t least = 64 << 10;
  if (is_none(text)) return 0;
  const std::uint64_t bytes = parse_size(text.substr(0, text.rfind("/s")));
  if (bytes < least) throw bad_input("'{}' is less than 64K bytes a second; 'none' lifts the limit", text);
  return bytes;
}

void apply(Rules& rules, std::string_view name, std::string_view text, const hardware::Machine& machine) {
  if (text.size() > longest_value) throw bad_input("its value is over {} bytes long", longest_value);
  if (name == "when") rules.always = parse_always(text);
  if (name == "idle-after") rules.idle_after = parse_duration(text);
  if (name == "hours") rules.hours = Hours::parse(text);
  if (name == "cpus") rules.cpus = parse_cpus(text, machine.cpus);
  if (name == "memory") rules.memory_bytes = parse_memory(text, machine.memory_bytes);
  if (name == "disk-reserve") rules.disk_reserve_bytes = parse_size(text);
  if (name == "gpu") rules.gpu = parse_switch(text);
  if (name == "on-battery") rules.on_battery = parse_switch(text);
  if (name == "keep-awake") rules.keep_awake = parse_switch(text);
  if (name == "wake") rules.wake = parse_switch(text);
  if (name == "max-load") rules.max_load = parse_load(text);
  if (name == "max-temperature") rules.max_celsius = parse_temperature(text);
  if (name == "pause-for") rules.pause_for = parse_programs(text);
  if (name == "bandwidth") rules.bytes_per_second = parse_rate(text);
  if (name == "metered") rules.metered = parse_switch(text);
}

}  // namespace

std::span<const RuleText> rule_texts() { return texts; }

Choices with_defaults(Choices choices) {
  const bool always = choices.at("when") == "always";
  for (const RuleText& rule : texts) choices.emplace(rule.name, always ? rule.when_always : rule.when_idle);
  return choices;
}

Rules parse_rules(const Choices& choices, const hardware::Machine& machine) {
  Rules rules;
  for (const auto& [name, text] : with_defaults(choices)) {
    if (name != "when" && std::ranges::count(texts, name, &RuleText::name) == 0)
      throw bad_input("there is no rule '{}'; 'traygrid-worker --help' lists them", name);
    try {
      apply(rules, name, text, machine);
    } catch (const Error& error) {
      throw bad_input("--{}: {}", name, error.what());
    }
  }
  return rules;
}

}  // namespace traygrid::idle
