// What the sensor and the trays measure. Nothing here is a decision.
#pragma once

#include <boost/describe/class.hpp>

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace traygrid::idle {

inline constexpr const char* sensor_program = "traygrid-sensor";

// The idle time of a desktop that its user has locked: the most that a rule can ask for.
inline constexpr std::chrono::milliseconds idle_when_locked = std::chrono::seconds(1'000'000'000);

// What a tray sees of its desktop.
struct Sighting {
  std::optional<std::chrono::milliseconds> idle;  // Since the last input.
  std::string problem;                            // Why that is unknown.
  bool screen_held = false;                       // Something holds off the screen saver.
  bool full_screen = false;                       // A game, a film or a presentation.
};
BOOST_DESCRIBE_STRUCT(Sighting, (), (idle, problem, screen_held, full_screen))

// Somebody who is logged in at the machine itself, and has its screen.
struct Session {
  std::string account;
  bool graphical = false;
  std::optional<std::chrono::milliseconds> idle;  // Only if the desktop has declared itself idle.
};
BOOST_DESCRIBE_STRUCT(Session, (), (account, graphical, idle))

// What the agent asks the sensor, and the answer.
struct Question {
  std::string data_folder;
  bool keep_awake = false;
  std::vector<std::string> programs;  // Each is a `program_key`.
};
BOOST_DESCRIBE_STRUCT(Question, (), (data_folder, keep_awake, programs))

struct MachineReadings {
  std::vector<Session> sessions;
  std::string sessions_problem;                            // Why those are unknown.
  std::optional<std::chrono::milliseconds> terminal_idle;  // The least of all logins, over SSH too.
  bool screen_held = false;
  bool on_battery = false;
  double others_load = 0;  // The share of all cores that other programs have used of late.
  double free_memory = 1;  // The least share that has been available of late.
  std::uint64_t free_disk_bytes = 0;
  std::optional<double> celsius;  // Of the processor's hottest part.
  std::string program;            // One of those asked about that runs, if any does.
  bool is_metered = false;
};
BOOST_DESCRIBE_STRUCT(MachineReadings, (),
                      (sessions, sessions_problem, terminal_idle, screen_held, on_battery, others_load,
                       free_memory, free_disk_bytes, celsius, program, is_metered))

// `traygrid-sensor --sleep` answers when the machine is about to sleep, and when it has woken.
struct SleepNews {
  bool falls_asleep = false;
  std::string problem;  // Why it cannot tell.
};
BOOST_DESCRIBE_STRUCT(SleepNews, (), (falls_asleep, problem))

// `traygrid-sensor --gpus` answers with a list of these.
struct CardUse {
  std::string identity;
  std::uint64_t others_bytes = 0;  // Held by other programs that compute on it.
  std::optional<int> percent;      // How busy they keep it, if the driver can tell them from packs.
};
BOOST_DESCRIBE_STRUCT(CardUse, (), (identity, others_bytes, percent))

}  // namespace traygrid::idle
