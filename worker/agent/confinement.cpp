#include "worker/agent/confinement.hpp"

#include <fmt/format.h>

#include "common/base/error.hpp"
#include "common/base/program_folder.hpp"
#include "common/crypto/sha256.hpp"
#include "common/log.hpp"
#include "common/os/child.hpp"
#include "common/os/entries.hpp"
#include "common/os/host.hpp"
#include "common/plugin/job.hpp"
#include "common/protocol/enum_names.hpp"
#include "common/protocol/json.hpp"
#include "worker/agent/stored_files.hpp"
#include "worker/sandbox/courtesy.hpp"
#include "worker/sandbox/sandbox.hpp"

namespace traygrid::agent {
namespace {

namespace fs = std::filesystem;
using sandbox::Method;

constexpr std::chrono::seconds trial_patience{30};

// Why the method does not work here; nothing if it does. Only entering it tells: some systems grant
// namespaces, and then forbid their use.
std::optional<std::string> obstacle_to(Method method, const Settings& settings) {
  const fs::path folder = fs::weakly_canonical(settings.data) / "trial";
  restore_folder(folder / "cache");
  Child trial({.program = std::string(runner::command_program), .arguments = {"--try-sandbox"}});
  trial.write_line(to_json(sandbox::Policy{.method = method,
                                           .folder = folder.string(),
                                           .blob_folder = (folder / "cache").string(),
                                           .hidden = {settings.data.string()}}));
  const std::optional<std::string> answer = trial.read_line(trial_patience);
  if (!answer) return "its trial " + trial.finish();
  return answer->empty() ? std::nullopt : answer;
}

void choose_method(Settings& settings) {
  Confinement& confinement = settings.confinement;
  std::vector<std::string> obstacles;
  for (const Method method : sandbox::methods()) {
    if (confinement.wanted.value_or(method) != method) continue;
    if (const auto obstacle = obstacle_to(method, settings)) {
      obstacles.push_back(fmt::format("{}: {}", name_of(method), *obstacle));
    } else {
      confinement.method = method;
      if (!sandbox::caveat().empty()) obstacles.push_back(sandbox::caveat());
      break;
    }
  }
  confinement.obstacles = fmt::format("{}", fmt::join(obstacles, "; "));
}

bool is_lacking(const Confinement& confinement) {
  return confinement.method == Method::off && confinement.wanted != Method::off;
}

std::string describe(const Confinement& confinement) {
  const std::string name = is_lacking(confinement) ? "none" : name_of(confinement.method);
  return confinement.obstacles.empty() ? name : fmt::format("{} ({})", name, confinement.obstacles);
}

// A share may well hold these. The last two are where a login, or another worker or master, is by default.
std::vector<std::string> secret_folders(const Settings& settings) {
  std::vector<std::string> folders{settings.data.string()};
  if (settings.master_blobs) folders.push_back(settings.master_blobs->parent_path().string());
  if (environment_variable("HOME") || environment_variable("LOCALAPPDATA"))
    folders.insert(folders.end(), {config_folder().string(), data_folder().string()});
  return folders;
}

}  // namespace

void choose_confinement(Settings& settings) {
  if (settings.confinement.idle_priority) sandbox::lower_control_group();
  choose_method(settings);
  if (!is_lacking(settings.confinement)) return log::info("sandbox: {}", describe(settings.confinement));
  log::warn("no sandbox can be had here ({}), so {}", settings.confinement.obstacles,
            settings.master_blobs ? "apps check and plan their jobs without one"
                                  : "this worker takes only built-in apps; with --sandbox off it takes "
                                    "commands and plug-ins too, which can then do all that this account can");
}

void declare_confinement(const Settings& settings, WorkerProfile& profile) {
  const Confinement& confinement = settings.confinement;
  profile.sandbox = describe(confinement);
  profile.takes_commands = !is_lacking(confinement);
  profile.allows_network = confinement.allow_network || confinement.wanted == Method::off;
  profile.writable_share = !confinement.writable_shares.empty();
  for (const std::string& folder : settings.shares) {
    const bool writable = std::ranges::count(confinement.writable_shares, folder) > 0;
    std::error_code unreachable;
    for (const std::string& name : std::set{folder, fs::canonical(folder, unreachable).generic_string()}) {
      if (!name.empty()) profile.shares.push_back({name, writable});
    }
  }
}

std::optional<std::string> objection_to_running(const Settings& settings, const JobSpec& job,
                                                const Lease& lease) {
  if (!job.is_command() && !plugin::has_plugin(job)) return std::nullopt;
  if (settings.master_blobs) {
    if (lease.rivals.empty()) return "the master's machine runs no commands or plug-ins";
  } else if (is_lacking(settings.confinement)) {
    return "this worker has no sandbox, so it runs no commands or plug-ins without --sandbox off";
  }
  return std::nullopt;
}

runner::Setup setup_for(const Settings& settings, const JobBrief& job, const runner::Seat& seat,
                        const fs::path& folder, const std::string& software_folder) {
  const Confinement& confinement = settings.confinement;
  sandbox::Policy policy{.method = confinement.method,
                         .folder = folder.string(),
                         .blob_folder = settings.blob_folder().string(),
                         .readable = settings.shares,
                         .hidden = secret_folders(settings),
                         .network = job.is_command() && job.needs.network && confinement.allow_network,
                         .gpus = !seat.gpus.empty() || seat.backend == Backend::opencl,
                         .runs_programs = job.is_command()};
  const std::string scratch = policy.scratch_folder().string();
  policy.writable = {scratch};
  if (job.is_command() || !job.output_folder.empty())
    std::ranges::copy(confinement.writable_shares, std::back_inserter(policy.writable));
  if (!job.is_command())
    policy.readable.push_back((program_folder().parent_path() / "lib" / "traygrid").string());
  if (!software_folder.empty()) policy.readable.push_back(software_folder);
  return {job, seat, scratch, settings.shares, std::move(policy), confinement.idle_priority, software_folder};
}

BlobGrants::BlobGrants(const sandbox::Policy& policy) {
  fs::create_directories(policy.scratch_folder());
  if (policy.method != Method::off) list_.emplace(policy.blob_list(), DiskFile::Mode::create_private);
}

void BlobGrants::add(const Lease& lease) {
  add(blobs_of(lease.data.files));
  add(blobs_of(lease.checkpoint));
  for (const Products& rival : lease.rivals) add(blobs_of(rival));
}

void BlobGrants::add(const std::vector<Part>& blobs) {
  if (!list_) return;
  std::string lines;
  for (const Part& blob : blobs) {
    if (is_sha256(blob.sha256) && listed_.insert(blob.sha256).second) lines += blob.sha256 + '\n';
  }
  if (!lines.empty()) list_->write_at(list_->size(), lines);
}

// The pack could write there too, so links are not followed. The outbox notices a blob that is missing.
void take_results(const runner::Setup& setup, const std::vector<Part>& blobs, const fs::path& folder) {
  if (blobs.empty() || is_link(setup.scratch_folder) || is_link(setup.result_folder())) return;
  fs::create_directories(folder);
  for (const Part& blob : blobs) {
    const fs::path made = setup.result_folder() / blob.sha256;
    if (is_sha256(blob.sha256) && !is_link(made) && fs::is_regular_file(made))
      rename_entry(made, folder / blob.sha256);
  }
}

}  // namespace traygrid::agent
