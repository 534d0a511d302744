// What an owner allows. The command line, the tray and `traygrid-worker set` all give rules as text, under
// the same names.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "worker/hardware/machine.hpp"
#include "worker/idle/hours.hpp"

namespace traygrid::idle {

using Choices = std::map<std::string, std::string>;

struct Rules {
  bool always = false;  // People, load and the battery are then ignored.
  std::chrono::milliseconds idle_after{};
  Hours hours;
  int cpus = 1;
  std::uint64_t memory_bytes = 0;  // 0 for no limit.
  std::uint64_t disk_reserve_bytes = 0;
  bool gpu = true;
  bool on_battery = false;
  bool keep_awake = true;
  double max_load = 1;  // The share of all cores that other programs may use.
  std::optional<int> max_celsius;
  std::vector<std::string> pause_for;  // Each is a `program_key`.
  std::uint64_t bytes_per_second = 0;  // 0 for no limit.
  bool metered = true;                 // Whether files may cross a link that is paid for by the byte.
  bool wake = false;                   // Whether the grid may wake the machine.

  bool needs_readings() const { return !always || max_celsius || !pause_for.empty() || !metered; }
};

struct RuleText {
  const char* name;
  const char* type;
  const char* help;
  const char* when_idle;  // Its default under each value of "when".
  const char* when_always;
};

// All but "when", which decides their defaults.
std::span<const RuleText> rule_texts();

// `choices`, which must hold "when", with a default for each rule that they leave out.
Choices with_defaults(Choices choices);

// Throws bad_input, naming the rule.
Rules parse_rules(const Choices& choices, const hardware::Machine& machine);

}  // namespace traygrid::idle
