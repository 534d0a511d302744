// Whether the grid may have the machine now, and how much of it: a pure function of rules and readings.
//
// The owner is there, away, or not known to be either. The last counts as being there.
#pragma once

#include "common/protocol/vitals.hpp"
#include "common/protocol/work.hpp"
#include "worker/idle/readings.hpp"
#include "worker/idle/rules.hpp"

namespace traygrid::idle {

struct Readings {
  LocalTime now;
  std::optional<std::string> paused;  // "until 14:30", if the owner has paused the worker.
  bool is_finishing = false;          // The pause begins when its packs have ended.
  int cores_shed = 0;                 // The thermostat holds so many back.
  std::optional<MachineReadings> machine;
  std::string machine_problem;                     // Why there are none.
  std::multimap<std::string, Sighting> sightings;  // Under the account of each tray.
  std::optional<std::vector<CardUse>> cards;       // Nothing if the probe has failed.
};

struct Limits {
  int cpus = 1;
  std::uint64_t memory_bytes = 0;  // 0 for no limit.
  std::uint64_t disk_reserve_bytes = 0;
  std::string no_gpus;  // Why no card may be used, if none may.
  std::vector<std::string> busy_cards;
  bool always_on = true;
  std::uint64_t bytes_per_second = 0;  // 0 for no limit.
  bool bars_transfers = false;

  bool operator==(const Limits&) const = default;
};

struct Ruling {
  std::optional<Withholding> withheld;
  bool needs_room = false;  // Memory or disk is short, so freezing packs is not enough.
  Limits limits;
  bool is_cooling = false;

  bool operator==(const Ruling&) const = default;
};

Ruling judge(const Rules& rules, const Readings& readings);

// Why the readings, which must include the machine's, do not tell whether somebody is at a desktop.
std::optional<std::string> blind_spot(const Readings& readings);

// The half hours of the week that lie wholly within `hours`, as WakeConsent has them. `now` and `local_now`
// are the same moment.
std::string half_hours_within(const Hours& hours, std::chrono::sys_seconds now, LocalTime local_now);

// The part of `hardware` that the grid is offered.
Hardware within(const Limits& limits, Hardware hardware);

}  // namespace traygrid::idle
