#include "worker/agent/confinement.hpp"

#include <fmt/format.h>

#include "common/base/error.hpp"
#include "common/base/program_folder.hpp"
#include "common/crypto/sha256.hpp"
#include "common/log.hpp"
#include "common/os/child.hpp"
#include "common/os/entries.hpp"
#include "common/os/host.hpp"
#include "common/protocol/enum_names.hpp"
#include "common/protocol/execution.hpp"
#include "common/protocol/json.hpp"
#include "common/protocol/shares.hpp"
#include "worker/agent/stored_files.hpp"
#include "worker/doctor/trial.hpp"
#include "worker/sandbox/account.hpp"
#include "worker/sandbox/courtesy.hpp"
#include "worker/sandbox/remedy.hpp"
#include "worker/sandbox/sandbox.hpp"

namespace traygrid::agent {
namespace {

namespace fs = std::filesystem;
using sandbox::Method;

constexpr std::chrono::seconds trial_patience{30};
constexpr const char* master_lacks_sandbox =
    "the master's machine has no sandbox, so no app may read users' files there, unless traygrid-master is "
    "started with --sandbox off";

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

// Where packs change their account and have no file system of their own, their files need another place.
std::optional<std::string> place_packs(Method method, Settings& settings) {
  try {
    if (method == Method::landlock && sandbox::packs_change_account())
      settings.confinement.pack_folder = sandbox::make_reachable_folder(settings.data);
    return std::nullopt;
  } catch (const fs::filesystem_error& error) {
    return fmt::format("cannot make {}: {}", error.path1().string(), error.code().message());
  }
}

bool is_lacking(const Confinement& confinement) {
  return confinement.method == Method::off && confinement.wanted != Method::off;
}

// Landlock keeps the promises only with a filter that ordinary programs cannot live under.
bool takes_commands(const Confinement& confinement) {
  const bool is_weak = confinement.method == Method::off || confinement.method == Method::landlock;
  return (!is_weak && !confinement.has_failed_trial) || confinement.wanted == confinement.method;
}

std::string describe(const Confinement& confinement) {
  std::string text = is_lacking(confinement) ? "none" : name_of(confinement.method);
  if (!confinement.obstacles.empty()) text += fmt::format(" ({})", confinement.obstacles);
  if (takes_commands(confinement)) return text;
  return fmt::format("{}, so it {}. To mend that, {}", text, limitation_of(confinement), confinement.remedy);
}

// The real path of a folder that the job asks to write to, if the innermost share around it is writable.
std::optional<fs::path> writable_folder(const Settings& settings, const JobBrief& job,
                                        const fs::path& asked) {
  std::error_code absent;
  const bool is_to_be_made = asked == job.output_folder && !fs::exists(asked, absent);
  fs::path folder = fs::canonical(is_to_be_made ? asked.parent_path() : asked, absent);
  if (absent) return std::nullopt;
  std::pair<std::size_t, bool> innermost;  // The length of its path, and whether it is writable.
  for (const std::string& share : settings.shares) {
    const std::string real = fs::canonical(share, absent).generic_string();
    if (is_named_under(folder.generic_string(), real))
      innermost = std::max(
          innermost, {real.size(), std::ranges::count(settings.confinement.writable_shares, share) > 0});
  }
  return innermost.second ? std::optional(std::move(folder)) : std::nullopt;
}

// A share that packs cannot read is not offered. In a writable one, a job may name a folder that is open.
void review_shares(Settings& settings) {
  if (settings.confinement.method == Method::off) return;
  std::erase_if(settings.shares, [&](const std::string& share) {
    const bool writable = std::ranges::count(settings.confinement.writable_shares, share) > 0;
    if (!sandbox::is_closed_to_packs(share, writable)) return false;
    log::warn("this worker is root, so its packs run as nobody, who may not {} {}: open it, and restart",
              writable ? "write to" : "read", share);
    return !writable;
  });
}

// Packs' files may lie on another disk than the outbox.
void move_file(const fs::path& from, const fs::path& to) {
  try {
    rename_entry(from, to);
  } catch (const fs::filesystem_error& error) {
    if (error.code() != std::errc::cross_device_link) throw;
    fs::copy_file(from, to, fs::copy_options::overwrite_existing);
    fs::remove(from);
  }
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

void choose_method(Settings& settings) {
  Confinement& confinement = settings.confinement;
  std::vector<std::string> obstacles;
  for (const Method method : sandbox::methods()) {
    if (confinement.wanted.value_or(method) != method) continue;
    auto obstacle = obstacle_to(method, settings);
    if (!obstacle) obstacle = place_packs(method, settings);
    if (obstacle) {
      obstacles.push_back(fmt::format("{}: {}", name_of(method), *obstacle));
    } else {
      confinement.method = method;
      if (!sandbox::caveat().empty()) obstacles.push_back(sandbox::caveat());
      break;
    }
  }
  // What a container keeps packs from depends on the machine's services, disks and access lists.
  if (confinement.method == Method::token && !confinement.wanted) {
    const std::string objection = doctor::objection_to_commands(settings);
    confinement.has_failed_trial = !objection.empty();
    if (confinement.has_failed_trial) obstacles.push_back(objection);
  }
  confinement.obstacles = fmt::format("{}", fmt::join(obstacles, "; "));
}

void choose_confinement(Settings& settings) {
  if (settings.confinement.idle_priority) sandbox::lower_control_group();
  choose_method(settings);
  review_shares(settings);
  Confinement& confinement = settings.confinement;
  if (takes_commands(confinement)) return log::info("sandbox: {}", describe(confinement));
  confinement.remedy = sandbox::remedy_for_sandbox(settings.data);
  if (!settings.master_blobs) return log::warn("sandbox: {}", describe(confinement));
  if (is_lacking(confinement))
    log::warn("{} ({}). To mend that, {}", master_lacks_sandbox, confinement.obstacles, confinement.remedy);
}

std::string limitation_of(const Confinement& confinement) {
  if (takes_commands(confinement)) return {};
  return is_lacking(confinement) ? "takes no work" : "takes only built-in apps";
}

void declare_confinement(const Settings& settings, WorkerProfile& profile) {
  const Confinement& confinement = settings.confinement;
  profile.sandbox = describe(confinement);
  profile.takes_commands = takes_commands(confinement);
  if (is_lacking(confinement) && !settings.master_blobs) profile.apps.clear();
  profile.allows_network = confinement.allow_network || confinement.wanted == Method::off;
  profile.writable_share = !confinement.writable_shares.empty() && confinement.method == Method::off;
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
  const Confinement& confinement = settings.confinement;
  const bool is_built_in = !execution_of(job).has_users_code;
  if (settings.master_blobs) {
    // The results of a command or a plug-in are compared by a fixed rule, which reads no file format.
    if (!is_built_in && lease.rivals.empty()) return "the master's machine runs no commands or plug-ins";
    if (is_built_in && is_lacking(confinement)) return master_lacks_sandbox;
  } else if (is_built_in ? is_lacking(confinement) : !takes_commands(confinement)) {
    return fmt::format("this worker {}, for want of a sandbox", limitation_of(confinement));
  }
  return std::nullopt;
}

runner::Setup setup_for(const Settings& settings, const JobBrief& job, const runner::Seat& seat,
                        const fs::path& folder, const std::string& software_folder) {
  const Confinement& confinement = settings.confinement;
  const bool starts_programs = execution_of(job).starts_programs;
  sandbox::Policy policy{.method = confinement.method,
                         .folder = folder.string(),
                         .blob_folder = settings.blob_folder().string(),
                         .readable = settings.shares,
                         .hidden = secret_folders(settings),
                         .network = starts_programs && job.needs.network && confinement.allow_network,
                         .gpus = !seat.gpus.empty() || seat.backend == Backend::opencl,
                         .runs_programs = starts_programs};
  const std::string scratch = policy.scratch_folder().string();
  policy.writable = {scratch};
  for (const Share& asked : job.needs.shares) {
    if (!asked.writable || (!starts_programs && job.output_folder.empty())) continue;
    if (const auto real = writable_folder(settings, job, asked.path))
      policy.writable.push_back(real->generic_string());
  }
  if (!starts_programs) policy.readable.push_back(module_folder().string());
  if (!software_folder.empty()) policy.readable.push_back(software_folder);
  return {job,
          seat,
          scratch,
          settings.shares,
          std::move(policy),
          confinement.idle_priority,
          software_folder,
          {},
          settings.memory_bytes};
}

BlobGrants::BlobGrants(const sandbox::Policy& policy) {
  fs::create_directories(policy.scratch_folder());
  if (policy.method != Method::off) list_.emplace(policy.blob_list(), DiskFile::Mode::create_private);
}

void BlobGrants::add(const Lease& lease) {
  add(blobs_of(lease.data));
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
      move_file(made, folder / blob.sha256);
  }
}

}  // namespace traygrid::agent
