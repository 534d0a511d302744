#include "master/fleet/problems.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "common/base/error.hpp"
#include "common/protocol/vitals.hpp"

namespace traygrid::fleet {
namespace {

using Detail = std::optional<std::string>;

Detail key_problem_of(const WorkerProfile& worker, const release::Keyring& keyring) {
  if (!worker.release_key) return std::nullopt;
  if (keyring.key.empty() && worker.release_key->empty()) {
    return "no release key, so no updates or plug-ins: an admin makes one with 'traygrid release keygen'";
  }
  if (keyring.key.empty() || release::leads_to(*worker.release_key, keyring)) return std::nullopt;
  return fmt::format("{} release key, so no updates or plug-ins: {}",
                     worker.release_key->empty() ? "no" : "another",
                     worker.pilot ? "give its pilots a new invite"
                                  : fmt::format("its owner runs 'traygrid-worker trust {}'", keyring.key));
}

// A machine without a card or a driver has unusable paths too, and nothing is wrong with it. So a path that
// names no card counts only if its driver has failed, has hung or is too old.
bool is_broken_gpu(const ComputePath& path) {
  if (path.usable() || path.backend >= Backend::openmp) return false;
  if (path.gpu) return path.problem != card_not_lent && path.problem != card_in_use;
  const auto says = [&](const char* words) { return path.problem.find(words) != std::string::npos; };
  return path.device.empty() && (says("its probe") || says(" failed") || says("update the driver"));
}

// A worker that was built by hand may call its version anything.
bool is_newer(const std::string& version, const std::string& than) {
  try {
    return release::is_newer(version, than);
  } catch (const Error&) {
    return false;
  }
}

Detail lag_of(const WorkerStatus& worker, const release::Overview& overview) {
  const auto own = std::ranges::lower_bound(overview.workers, worker.id, {}, &release::WorkerVersion::id);
  const bool asks = own != overview.workers.end() && own->id == worker.id;
  for (const release::ReleaseStatus& release : overview.releases) {
    if (!asks || release.stage != release::Stage::released || release.platform != own->platform ||
        !is_newer(release.version, worker.version))
      continue;
    const auto refusal = std::ranges::find(own->refusals, release.version, &release::Refusal::version);
    const std::string& cause = refusal != own->refusals.end() ? refusal->reason : own->obstacle;
    if (cause.empty() && worker.state == WorkerState::offline)
      return std::nullopt;  // It updates when it is back.
    return fmt::format("it runs version {}, and has not taken release {}{}{}", worker.version,
                       release.version, cause.empty() ? " yet" : ": ", cause);
  }
  if (!is_newer(TRAYGRID_VERSION, worker.version)) return std::nullopt;
  return fmt::format("it runs version {}, and the master {}: publish a release, or upgrade it",
                     worker.version, TRAYGRID_VERSION);
}

}  // namespace

void add_problems(WorkerStatus& status, const scheduler::Worker& worker, scheduler::Time now,
                  const Releases& releases, bool for_admin) {
  const WorkerProfile& profile = worker.offer.profile;
  const auto add = [&](TroubleKind kind, Detail detail) {
    if (detail) status.problems.push_back({kind, std::move(*detail)});
  };
  add(TroubleKind::benched, worker.standing.complaint(now, for_admin));
  if (!profile.takes_commands) add(TroubleKind::sandbox, "sandbox: " + profile.sandbox);
  for (const ComputePath& path : profile.hardware.paths) {
    if (!is_broken_gpu(path)) continue;
    add(TroubleKind::gpu, fmt::format("{} does not work{}{}: {}", to_string(path.backend),
                                      path.device.empty() ? "" : " on ", path.device, path.problem));
  }
  if (for_admin && worker.online && worker.withheld && worker.withheld->reason.starts_with(unknown_idleness))
    add(TroubleKind::idleness, worker.withheld->reason);
  status.key_problem = key_problem_of(profile, releases.keyring);
  // A grid without a key is no fault of any one worker.
  if (!releases.keyring.key.empty()) add(TroubleKind::release_key, status.key_problem);
  add(TroubleKind::outdated, lag_of(status, releases.overview));
}

}  // namespace traygrid::fleet
