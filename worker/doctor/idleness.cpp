// The doctor takes the readings that the worker and its tray would, and also asks a worker that runs, since
// only that one knows whether a tray reports to it.

#include "common/base/error.hpp"
#include "common/protocol/json.hpp"
#include "common/text/quantities.hpp"
#include "worker/doctor/sections.hpp"
#include "worker/idle/control.hpp"
#include "worker/idle/judge.hpp"
#include "worker/idle/probe.hpp"
#include "worker/idle/record.hpp"
#include "worker/tray/tray.hpp"

namespace traygrid::doctor {
namespace {

constexpr std::chrono::seconds probe_patience{10};
constexpr const char* remedy =
    "The worker does not compute while it cannot tell whether somebody is here. Run 'traygrid-worker tray' "
    "on "
    "each desktop that is logged in, or, if nobody sits at this machine, 'traygrid-worker set when always'.";

idle::Sighting look_at_desktop(const std::stop_token& stop) {
  try {
    idle::Probe probe({.program = tray::program, .arguments = {tray::probe_flag}}, probe_patience);
    return from_json<idle::Sighting>(probe.ask("", stop));
  } catch (const Error& error) {
    return {.problem = error.what()};
  }
}

std::string describe(const idle::MachineReadings& machine) {
  constexpr double percent = 100;
  const std::string logins = machine.sessions_problem.empty()
                                 ? counted(std::ssize(machine.sessions), "login") + " at the machine"
                                 : "logins unknown";
  return fmt::format("{}, on {}, other programs use {:.0f} % of the cores", logins,
                     machine.on_battery ? "battery" : "mains power", percent * machine.others_load);
}

// Our own desktop stands for that of whoever is logged in.
void take_readings(const agent::Settings& settings, Report& report, const std::stop_token& stop) {
  idle::Probe sensor({.program = idle::sensor_program, .arguments = {"--machine"}}, probe_patience);
  idle::Readings readings;
  const idle::MachineReadings& machine = readings.machine.emplace(
      from_json<idle::MachineReadings>(sensor.ask(to_json(idle::Question{settings.data.string()}), stop)));
  report.good(describe(machine));
  const idle::Sighting sighting = look_at_desktop(stop);
  readings.sightings.emplace("", sighting);
  for (const idle::Session& session : machine.sessions) readings.sightings.emplace(session.account, sighting);
  if (sighting.idle) {
    report.good(*sighting.idle >= idle::idle_when_locked
                    ? "this desktop is locked"
                    : fmt::format("this desktop's last input was {} ago", format_duration(*sighting.idle)));
  } else if (idle::blind_spot(readings)) {
    report.failure("it cannot tell whether somebody is at the desktop: " + sighting.problem, remedy);
  } else {
    report.note("no desktop is seen from here: " + sighting.problem);
  }
}

std::optional<idle::Status> status_of_worker(const std::vector<std::filesystem::path>& sockets) {
  try {
    return idle::ask_worker(sockets, {});
  } catch (const Error&) {
    return std::nullopt;
  }
}

// What the owner has set overrides the options, and a worker that runs may have been given others than we.
bool computes_always(const agent::Settings& settings, const std::optional<idle::Status>& status) {
  idle::Choices choices =
      status ? status->rules : idle::load_record(settings.data / idle::record_name).choices;
  choices.insert(settings.rules.begin(), settings.rules.end());
  return idle::parse_rules(choices, hardware::inspect_machine()).always;
}

}  // namespace

void examine_idleness(const agent::Settings& settings, const std::vector<std::filesystem::path>& sockets,
                      Report& report, const std::stop_token& stop) {
  report.heading("Idleness");
  const std::optional<idle::Status> status = status_of_worker(sockets);
  try {
    computes_always(settings, status) ? report.note("it is not looked at, as the rule 'when' is 'always'")
                                      : take_readings(settings, report, stop);
  } catch (const Error& error) {
    report.failure(error.what(), error.kind() == Error::Kind::bad_input
                                     ? "Correct the rule or the file that is named under Idleness."
                                     : ask_for_bug_report);
  }
  if (!status) return report.note("no worker is running");
  const std::string line = "the running worker says: " + idle::headline(*status);
  status->reason.starts_with(unknown_idleness) ? report.failure(line, remedy) : report.good(line);
}

}  // namespace traygrid::doctor
