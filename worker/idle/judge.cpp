#include "worker/idle/judge.hpp"

#include <algorithm>

#include "common/text/quantities.hpp"

namespace traygrid::idle {
namespace {

using Reason = std::optional<std::string>;

constexpr double least_free_memory = 0.05;
constexpr std::uint64_t most_others_gpu_bytes = 1 << 30;  // A desktop's own programs hold less.
constexpr int most_others_gpu_percent = 25;

Reason sign_of_life(const Rules& rules, const Readings& readings) {
  const auto recent = [&](const auto& idle) { return idle && *idle < rules.idle_after; };
  const MachineReadings& machine = *readings.machine;
  bool at_desktop = std::ranges::any_of(machine.sessions, recent, &Session::idle);
  bool screen_held = machine.screen_held;
  bool full_screen = false;
  for (const auto& [account, sighting] : readings.sightings) {
    at_desktop |= recent(sighting.idle);
    screen_held |= sighting.screen_held;
    full_screen |= sighting.full_screen;
  }
  if (at_desktop) return "somebody is at the desktop";
  if (recent(machine.terminal_idle)) return "somebody is typing in a terminal";
  if (full_screen) return "a program fills the screen";
  if (screen_held) return "a call or a video holds off the screen saver";
  return std::nullopt;
}

Reason shortage(const Rules& rules, const Readings& readings) {
  if (rules.always || !readings.machine) return std::nullopt;
  if (readings.machine->free_memory < least_free_memory) return "its memory is nearly full";
  if (readings.machine->free_disk_bytes < rules.disk_reserve_bytes)
    return "its disk has less than " + format_size(rules.disk_reserve_bytes) + " free";
  return std::nullopt;
}

Reason objection(const Rules& rules, const Readings& readings) {
  const std::string unknown(unknown_idleness);
  if (!rules.hours.include(readings.now)) return "it is outside the hours that its owner allows";
  if (!rules.needs_readings()) return std::nullopt;
  if (!readings.machine) return unknown + readings.machine_problem;
  if (!readings.machine->program.empty()) return readings.machine->program + " is running";
  if (readings.machine->is_metered && !rules.metered) return "its link is metered";
  if (readings.cores_shed >= rules.cpus) return "its processor is too hot";
  if (rules.always) return std::nullopt;
  if (readings.machine->on_battery && !rules.on_battery) return "it is on battery";
  if (auto reason = shortage(rules, readings)) return reason;
  if (auto reason = sign_of_life(rules, readings)) return reason;
  if (const auto reason = blind_spot(readings)) return unknown + *reason;
  if (readings.machine->others_load > rules.max_load) return "other programs keep its processor busy";
  return std::nullopt;
}

Limits limits_of(const Rules& rules, const Readings& readings) {
  Limits limits{.cpus = std::max(1, rules.cpus - readings.cores_shed),
                .memory_bytes = rules.memory_bytes,
                .disk_reserve_bytes = rules.disk_reserve_bytes,
                .always_on = rules.always,
                .bytes_per_second = rules.bytes_per_second,
                .bars_transfers = !rules.metered && readings.machine && readings.machine->is_metered};
  if (!rules.gpu) {
    limits.no_gpus = card_not_lent;
  } else if (!rules.always && !readings.cards) {
    limits.no_gpus = "its driver does not say whether other programs use it";
  } else if (!rules.always) {
    for (const CardUse& card : *readings.cards) {
      if (card.others_bytes > most_others_gpu_bytes || card.percent > most_others_gpu_percent)
        limits.busy_cards.push_back(card.identity);
    }
  }
  return limits;
}

}  // namespace

// Many desktops never declare themselves idle, and none declares the return of its user at once. So a tray's
// word comes first.
Reason blind_spot(const Readings& readings) {
  const MachineReadings& machine = *readings.machine;
  for (const Session& session : machine.sessions) {
    if (!session.graphical || session.idle) continue;
    const auto [first, end] = readings.sightings.equal_range(session.account);
    if (first == end) return "somebody is logged in to a desktop where traygrid-tray does not run";
    if (std::none_of(first, end, [](const auto& each) { return each.second.idle.has_value(); }))
      return first->second.problem;
  }
  if (machine.sessions_problem.empty()) return std::nullopt;
  for (const auto& [account, sighting] : readings.sightings) {
    if (!sighting.idle) return sighting.problem;
  }
  if (readings.sightings.empty()) return "traygrid-tray does not run, and " + machine.sessions_problem;
  return std::nullopt;
}

Ruling judge(const Rules& rules, const Readings& readings) {
  Ruling ruling{.needs_room = shortage(rules, readings).has_value(),
                .limits = limits_of(rules, readings),
                .is_cooling = readings.cores_shed > 0};
  const auto reason = objection(rules, readings);
  if (readings.paused) {
    ruling.withheld = {.paused = true,
                       .reason = "by its owner, " + *readings.paused,
                       .lets_packs_finish = readings.is_finishing && !reason};
  } else if (reason) {
    ruling.withheld = {.reason = *reason};
  }
  return ruling;
}

std::string half_hours_within(const Hours& hours, std::chrono::sys_seconds now, LocalTime local_now) {
  using namespace std::chrono;
  const minutes present = floor<minutes>(now.time_since_epoch());
  const auto includes = [&](minutes time) {
    const minutes local = local_now.time + (time - present);
    return hours.include({local_now.day + floor<days>(local), local - floor<days>(local)});
  };
  std::string flags(half_hours_in_week, '0');
  const HalfHours first = floor<HalfHours>(present);
  for (HalfHours each = first; each < first + weeks(1); ++each) {
    if (includes(each) && includes(each + HalfHours(1) - minutes(1)))
      flags[static_cast<std::size_t>(each.count()) % half_hours_in_week] = '1';
  }
  return flags;
}

Hardware within(const Limits& limits, Hardware hardware) {
  const auto why_not = [&](const std::string& identity) -> std::string {
    return std::ranges::count(limits.busy_cards, identity) > 0 ? std::string(card_in_use) : limits.no_gpus;
  };
  hardware.cpus = limits.cpus;
  if (limits.memory_bytes > 0) hardware.memory_bytes = limits.memory_bytes;
  std::erase_if(hardware.gpus, [&](const Card& card) { return !why_not(card.identity).empty(); });
  for (ComputePath& path : hardware.paths) {
    if (path.gpu && path.usable()) path.problem = why_not(path.identity);
  }
  return hardware;
}

}  // namespace traygrid::idle
