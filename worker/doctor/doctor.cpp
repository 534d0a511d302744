#include "worker/doctor/doctor.hpp"

#include "common/base/error.hpp"
#include "common/os/host.hpp"
#include "common/program.hpp"
#include "common/release/installation.hpp"
#include "common/text/quantities.hpp"
#include "worker/agent/runner_process.hpp"
#include "worker/doctor/sections.hpp"
#include "worker/doctor/system.hpp"
#include "worker/doctor/trial.hpp"
#include "worker/hardware/machine.hpp"
#include "worker/sandbox/remedy.hpp"

namespace traygrid::doctor {
namespace {

namespace fs = std::filesystem;

void describe_machine(Report& report) {
  const hardware::Machine machine = hardware::inspect_machine();
  report.heading(fmt::format("traygrid-worker {} on {}", release::own_version(), describe_system()));
  report.note(fmt::format("{}, {}, {}", machine.processor, counted(machine.cpus, "core"),
                          format_size(machine.memory_bytes)));
}

// Within the data folder, so that the trials meet the same disk and access rights as packs do. Before the
// first start there is no such folder, and the doctor makes none.
TrialFolder make_workplace(const fs::path& data) {
  try {
    return TrialFolder(fs::exists(data) ? data : fs::temp_directory_path());
  } catch (const fs::filesystem_error& error) {
    throw bad_input("cannot work in {}: {}; run the doctor under the worker's own account",
                    error.path1().string(), error.code().message());
  }
}

}  // namespace

std::optional<fs::path> installed_settings() {
  const bool has_home = environment_variable("HOME").has_value();
  if (os_name() != "windows" && !has_home) return std::nullopt;
  const fs::path file =
      (os_name() == "windows" ? release::own_installation() : config_folder()) / "worker.toml";
  std::error_code absent;
  return fs::is_regular_file(file, absent) ? std::optional(file) : std::nullopt;
}

int examine(const agent::Settings& settings, const std::string& file, const std::vector<fs::path>& sockets,
            const std::stop_token& stop) {
  const TrialFolder workplace = make_workplace(settings.data);
  agent::Settings tried = settings;
  tried.data = workplace.path();
  tried.confinement.idle_priority = false;  // On a busy machine, a trial at idle priority would take minutes.
  Report report;
  describe_machine(report);
  report.note(
      fmt::format("data in {}{}", settings.data.string(), file.empty() ? "" : ", settings from " + file));
  agent::choose_method(tried);
  tried.confinement.remedy = sandbox::remedy_for_sandbox(settings.data);
  examine_sandbox(tried, report);
  if (!stop.stop_requested()) examine_paths(tried, report, stop);
  if (!tried.confinement.pack_folder.empty()) agent::remove_scratch(tried.confinement.pack_folder);
  if (!stop.stop_requested()) examine_idleness(settings, sockets, report, stop);
  const int failures_here = report.failures();
  if (!stop.stop_requested()) examine_link(settings, report, stop);
  if (stop.stop_requested()) return exit_status::interrupted;
  report.finish();
  if (failures_here > 0) return exit_status::failed;
  return report.failures() > 0 ? exit_status::master_refuses : exit_status::done;
}

}  // namespace traygrid::doctor
