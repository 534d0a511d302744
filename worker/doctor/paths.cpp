// Each compute path is probed as the worker does it. Those that need a driver are then probed again inside
// the sandbox, where the packs meet them.

#include "common/base/error.hpp"
#include "worker/doctor/sections.hpp"
#include "worker/doctor/trial.hpp"
#include "worker/hardware/detect.hpp"

namespace traygrid::doctor {
namespace {

std::string name_for_people(const ComputePath& path) {
  return path.device.empty() ? std::string(to_string(path.backend))
                             : fmt::format("{} on {}", to_string(path.backend), path.device);
}

// What one runner for each back end has found in the sandbox.
using PathsInside = std::map<Backend, std::vector<ComputePath>>;

std::string problem_inside(const ComputePath& path, const agent::Settings& settings, PathsInside& found) {
  const bool needs_driver = path.backend == Backend::cuda || path.backend == Backend::opencl;
  if (!needs_driver || settings.confinement.method == sandbox::Method::off) return {};

  try {
    if (!found.contains(path.backend)) found[path.backend] = survey_from_inside(settings, path);
  } catch (const std::runtime_error& error) {
    found[path.backend] = {{.backend = path.backend, .problem = error.what()}};
  }
  for (const ComputePath& inside : found[path.backend]) {
    const bool is_whole_back_end = inside.device.empty();
    if (is_whole_back_end || inside.ordinal == path.ordinal) return inside.problem;
  }
  return "the device is not found";
}

void examine_path(const ComputePath& path, const agent::Settings& settings, PathsInside& inside,
                  Report& report) {
  const std::string name = name_for_people(path);
  if (!path.usable() && !path.gpu) return report.note(fmt::format("{}: {}", name, path.problem));
  if (!path.usable()) {
    return report.failure(fmt::format("{}: {}", name, path.problem),
                          "Upgrade the GPU's driver, or restart the machine if that was just done.");
  }
  if (const std::string problem = problem_inside(path, settings, inside); !problem.empty()) {
    return report.failure(
        fmt::format("{} works, but not in the sandbox: {}", name, problem),
        fmt::format(
            "If the driver of {0} lies outside the system's folders, --share its folder. Otherwise leave "
            "{0} out of --backends, and please send this report with a bug report.",
            to_string(path.backend)));
  }
  report.good(fmt::format("{}: {:.0f} GFLOPS", name, path.gflops));
}

}  // namespace

void examine_paths(const agent::Settings& settings, Report& report, const std::stop_token& stop) {
  report.heading("Compute paths");
  try {
    const hardware::Findings findings = hardware::detect(std::nullopt, settings.backends, stop);
    PathsInside inside;
    for (const ComputePath& path : findings.hardware.paths) {
      if (!stop.stop_requested()) examine_path(path, settings, inside, report);
    }
  } catch (const Error& error) {
    report.failure(error.what(), "Install the worker again: one of its programs is missing or damaged.");
  }
}

}  // namespace traygrid::doctor
