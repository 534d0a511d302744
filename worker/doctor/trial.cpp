#include "worker/doctor/trial.hpp"

#include <fmt/format.h>

#include <thread>

#include "common/base/error.hpp"
#include "common/crypto/random.hpp"
#include "common/os/host.hpp"
#include "common/pause.hpp"
#include "worker/agent/runner_process.hpp"
#include "worker/doctor/system.hpp"
#include "worker/sandbox/cores.hpp"

namespace traygrid::doctor {
namespace {

namespace fs = std::filesystem;

constexpr std::chrono::seconds runner_patience{60};

// It lies among the owner's own files, in a place that the owner has not shared. Failing that, it lies in the
// worker's data folder.
std::unique_ptr<TrialFolder> make_owners_folder(const agent::Settings& settings) {
  const std::vector<fs::path> shares(settings.shares.begin(), settings.shares.end());
  for (const char* variable : {"USERPROFILE", "HOME", "TMPDIR", "TEMP"}) {
    const auto place = environment_variable(variable);
    try {
      if (place && fs::is_directory(*place) && !lies_within(*place, shares))
        return std::make_unique<TrialFolder>(*place);
    } catch (const fs::filesystem_error&) {
      continue;  // A service's account may have a home that it cannot write to.
    }
  }
  return std::make_unique<TrialFolder>(settings.data);
}

// The worker's cache may not exist yet, so the runner is given an empty one in `folder`.
runner::Setup setup_in(const fs::path& folder, const agent::Settings& settings, Work work,
                       const runner::Seat& seat = {}) {
  const JobBrief job{{.app = work == Work::commands ? command_app().name : "trial"}};
  runner::Setup setup =
      agent::setup_for(settings, job, seat, settings.pack_folder() / (folder.filename().string() + "-pack"));
  setup.sandbox.blob_folder = (folder / "cache").string();
  fs::create_directory(setup.sandbox.blob_folder);
  return setup;
}

runner::Word ask_runner(const runner::Setup& setup, const runner::Task& task) {
  agent::MemoryTally memory;
  agent::RunnerProcess process(runner::program_for(setup.job), setup.sandbox, memory);
  const std::jthread watchdog([&](const std::stop_token& stop) {
    pause(runner_patience, stop);
    process.release();
  });
  const sandbox::CoreClaim claim(setup.seat.threads, {}, {});
  process.hold_to(claim.cores());
  process.start();
  process.introduce(setup);
  runner::Word answer;
  const Result result = process.run(task, {}, [&](runner::Word word) { answer = std::move(word); });
  if (result.outcome != Outcome::done) throw unavailable("{}", result.error);
  return answer;
}

}  // namespace

TrialFolder::TrialFolder(const fs::path& parent)
    : path_(fs::weakly_canonical(parent) / (".trial-" + random_token().substr(0, 8))) {
  fs::create_directory(path_);
  fs::permissions(path_, fs::perms::owner_all);
}

TrialFolder::~TrialFolder() { agent::remove_scratch(path_); }

std::vector<Finding> run_trial(const agent::Settings& settings, Work work) {
  const TrialFolder workers_folder(settings.data);
  const auto owners_folder = make_owners_folder(settings);
  const Child idler({.program = std::string(runner::command_program), .arguments = {"--serve"}});
  const Listener listener = listen_on_loopback();
  const Decoys decoys{.file = (owners_folder->path() / "letter").string(),
                      .credential = (workers_folder.path() / "credential").string(),
                      .process = idler.process_id(),
                      .port = listener.port};
  write_file(decoys.file, "decoy");
  save_private_file(decoys.credential, "decoy");
  return ask_runner(setup_in(workers_folder.path(), settings, work), {.decoys = decoys}).findings;
}

std::vector<ComputePath> survey_from_inside(const agent::Settings& settings, const ComputePath& path) {
  const TrialFolder folder(settings.data);
  runner::Seat seat{.backend = path.backend, .ordinal = path.ordinal};
  if (path.gpu) seat.gpus = {path.identity};
  return ask_runner(setup_in(folder.path(), settings, Work::apps, seat), {.is_survey = true}).paths;
}

std::string_view name_for_people(Check check) {
  const bool windows = os_name() == "windows";
  switch (check) {
    case Check::read_files: return "read the owner's files";
    case Check::write_files: return "write to the owner's files";
    case Check::change_modes: return "change the modes of the owner's files";
    case Check::read_credential: return "read the worker's credential";
    case Check::see_processes: return windows ? "look into the owner's programs" : "see the owner's programs";
    case Check::renice_processes: return "lower the priority of the owner's programs";
    case Check::signal_processes: return windows ? "end the owner's programs" : "signal the owner's programs";
    case Check::network: return "reach the network";
    case Check::local_sockets: return "reach the desktop's local sockets";
    case Check::clipboard: return "use the clipboard";
    case Check::more_cores: return "take more cores than they are given";
    case Check::root: return windows ? "act as an administrator" : "run as root";
    case Check::temporary_folders: return "temporary folders";
    case Check::shared_memory: return "shared memory";
    case Check::terminal: return "a terminal";
    case Check::loopback: return "loopback sockets of their own";
    case Check::named_pipe: return "a named pipe";
    case Check::null_device: return "the null device";
    case Check::shares: return "the shared folders";
  }
  return {};
}

std::string objection_to_commands(const agent::Settings& settings) {
  std::vector<std::string_view> possible;
  std::vector<std::string> objections;
  try {
    for (const Finding& finding : run_trial(settings, Work::commands)) {
      if (finding.is_good()) continue;
      if (is_promise(finding.check)) possible.push_back(name_for_people(finding.check));
      if (finding.check == Check::named_pipe || finding.check == Check::temporary_folders)
        objections.push_back(fmt::format("packs cannot use {}", name_for_people(finding.check)));
    }
  } catch (const std::runtime_error& error) {
    return fmt::format("its trial failed: {}", error.what());
  }
  if (!possible.empty())
    objections.insert(objections.begin(), fmt::format("packs can {}", fmt::join(possible, ", ")));
  return fmt::format("{}", fmt::join(objections, "; "));
}

}  // namespace traygrid::doctor
