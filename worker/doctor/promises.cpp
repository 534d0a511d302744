// The trial of the sandbox, in words, with what would mend each failure.

#include "common/os/host.hpp"
#include "common/protocol/enum_names.hpp"
#include "worker/agent/confinement.hpp"
#include "worker/doctor/sections.hpp"
#include "worker/doctor/trial.hpp"
#include "worker/hardware/machine.hpp"
#include "worker/sandbox/sandbox.hpp"

namespace traygrid::doctor {
namespace {

using sandbox::Method;

// Nothing if the choice is not to blame.
std::optional<std::string> remedy_for_choice(const agent::Confinement& confinement, Check check) {
  const bool is_weak =
      confinement.wanted == Method::landlock || (confinement.wanted == Method::off && is_promise(check));
  if (!is_weak || check == Check::shares) return std::nullopt;
  return fmt::format(
      "That comes of --sandbox {}. Leave the option out, and the worker takes commands only where "
      "every promise holds.",
      name_of(*confinement.wanted));
}

std::string remedy_on_windows(Check check) {
  if (!sandbox::caveat().empty())
    return "Wine enforces no sandbox. Run the worker for Linux on this machine.";
  switch (check) {
    case Check::read_files:
    case Check::write_files:
    case Check::change_modes:
    case Check::read_credential:
      return "Keep the profile and the data folder on NTFS, and take 'ALL APPLICATION PACKAGES' off their "
             "access lists.";
    case Check::network:
    case Check::loopback:
      return "Have an administrator start the service 'Windows Defender Firewall', which keeps a container "
             "from the network.";
    case Check::null_device:
      return "This version of Windows refuses NUL to a container. Look for an update; until then, commands "
             "must use a file in its place.";
    default: return ask_for_bug_report;
  }
}

std::string remedy_for(const agent::Confinement& confinement, Check check) {
  if (auto remedy = remedy_for_choice(confinement, check)) return std::move(*remedy);
  if (check == Check::root && os_name() != "windows") return "Start the worker under an ordinary account.";
  if (check == Check::shares)
    return "Correct --share, or let the account that packs run under read that folder.";
  if (check == Check::temporary_folders)
    return "Make room on the data folder's disk, or choose another --data.";
  return os_name() == "windows" ? remedy_on_windows(check) : ask_for_bug_report;
}

std::string remedy_for_limitation(const agent::Confinement& confinement) {
  if (os_name() != "windows") return "For a sandbox that is good for all work, " + confinement.remedy;
  return "Keep the data folder on NTFS. If it is there, please send this report with a bug report.";
}

void tell(const Finding& finding, const agent::Confinement& confinement, Report& report) {
  const std::string_view name = name_for_people(finding.check);
  if (finding.check == Check::more_cores && hardware::inspect_machine().cpus == 1 && finding.is_good())
    return report.note("there is only one core, so packs cannot take more");
  if (finding.is_good())
    return report.good(fmt::format("packs {} {}", is_promise(finding.check) ? "cannot" : "can use", name));
  report.failure(is_promise(finding.check) ? fmt::format("packs can {}", name)
                                           : fmt::format("packs cannot use {}: {}", name, finding.obstacle),
                 remedy_for(confinement, finding.check));
}

}  // namespace

void examine_sandbox(const agent::Settings& settings, Report& report) {
  const agent::Confinement& confinement = settings.confinement;
  const std::string limitation = agent::limitation_of(confinement);
  const bool has_none = confinement.method == Method::off && !limitation.empty();
  report.heading(fmt::format("Sandbox: {}", has_none ? "none" : name_of(confinement.method)));
  if (confinement.has_failed_trial) {
    report.note(fmt::format("this worker {}, because of what fails below", limitation));
  } else if (!limitation.empty()) {
    report.failure(fmt::format("this worker {} ({})", limitation, confinement.obstacles),
                   remedy_for_limitation(confinement));
  } else if (!confinement.obstacles.empty()) {
    report.note(confinement.obstacles);
  }
  if (has_none) return;
  const Work work = limitation.empty() || confinement.has_failed_trial ? Work::commands : Work::apps;
  try {
    for (const Finding& finding : run_trial(settings, work)) tell(finding, confinement, report);
  } catch (const std::runtime_error& error) {
    report.failure(fmt::format("the trial did not run: {}", error.what()), ask_for_bug_report);
  }
}

}  // namespace traygrid::doctor
