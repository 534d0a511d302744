#include "worker/agent/worker.hpp"

#include <atomic>
#include <future>
#include <thread>

#include "common/crypto/random.hpp"
#include "common/crypto/sha256.hpp"
#include "common/log.hpp"
#include "common/os/disk.hpp"
#include "common/os/host.hpp"
#include "common/plugin/job.hpp"
#include "common/protocol/pilots.hpp"
#include "common/release/installation.hpp"
#include "worker/agent/agent.hpp"
#include "worker/agent/confinement.hpp"
#include "worker/agent/data_folder.hpp"
#include "worker/agent/runner_process.hpp"
#include "worker/agent/stored_files.hpp"
#include "worker/hardware/detect.hpp"
#include "worker/hardware/machine.hpp"
#include "worker/membership/patience.hpp"
#include "worker/update/trusted_key.hpp"
#include "worker/vitals/recent_log.hpp"
#include "worker/vitals/reporter.hpp"

namespace traygrid::agent {
namespace {

// Attempts are numbered by one master for one worker, so kept results mean nothing under another identity.
Identity adopt(const Settings& settings, Identity identity, const std::optional<Identity>& former) {
  if (former && (former->worker != identity.worker || former->access.token != identity.access.token)) {
    empty_folder(settings.data / "outbox");
  }
  // Another grid numbers its jobs anew, and will never say that the last one's are deleted.
  if (former && former->access.pin != identity.access.pin)
    remove_quietly(settings.data / CacheClaims::file_name);
  identity.name = settings.name.value_or(former ? former->name : "");
  save_identity(settings.data, identity);
  return identity;
}

// A worker that has joined may be started again and again with a file that the master rewrites at any admin's
// word. So it takes a key that it lacks only from an invite that its owner hands it, and never another key.
Identity join_with_invite(const Settings& settings, const std::optional<Identity>& known,
                          const std::stop_token& stop) {
  const Access invite = read_invite(*settings.invite);
  Identity identity = join_grid(invite, known, stop);
  const update::TrustedKey key(settings.data);
  const bool is_new_grid = !known || known->access.pin != invite.pin;
  if (is_new_grid) key.forget();
  const bool is_by_hand = settings.updates.join_only || settings.invite->find("token=") != std::string::npos;
  if (!invite.key.empty() && key.read().empty() && (is_new_grid || is_by_hand)) key.accept(invite.key);
  return adopt(settings, std::move(identity), known);
}

Identity establish_identity(const Settings& settings, const std::stop_token& stop) {
  if (settings.master_blobs) return {.access = parse_invite(settings.invite.value_or(""))};
  while (settings.is_throwaway && !std::filesystem::exists(settings.invite.value()) && !stop.stop_requested())
    pause(std::chrono::milliseconds(1), stop);
  const std::optional<Identity> known = load_identity(settings.data);
  if (settings.invite) return join_with_invite(settings, known, stop);
  if (!known) throw bad_input("this worker has not joined a grid yet: start it once with --join INVITE");
  return settings.name ? adopt(settings, *known, known) : *known;
}

// The master's own worker computes on no path, and the master waits for it. A user waits for a throwaway one.
hardware::Findings look_around(const Settings& settings, int cpus, const std::stop_token& stop) {
  if (settings.master_blobs) return hardware::detect_apps(cpus, stop);
  const auto needs_no_driver = [](Backend backend) { return backend >= Backend::openmp; };
  if (!settings.is_throwaway || !std::ranges::all_of(settings.backends, needs_no_driver))
    return hardware::detect(cpus, settings.backends, stop);
  hardware::Findings findings =
      settings.needs_no_apps ? hardware::detect_machine(cpus) : hardware::detect_apps(cpus, stop);
  for (const Backend backend : settings.backends)
    findings.hardware.paths.push_back({.backend = backend, .device = findings.hardware.processor});
  return findings;
}

// The facts are hashed, for the system's own identifiers are not meant to leave the machine.
MachineMarks marks_of_machine(const Settings& settings) {
  constexpr std::size_t mark_digits = 16;
  MachineMarks marks = settings.machine ? std::vector{*settings.machine} : hardware::identifying_facts();
  for (std::string& mark : marks)
    mark = sha256(fmt::format("traygrid machine\n{}", mark)).substr(0, mark_digits);
  return marks;
}

Hello introduce(const Settings& settings, const Identity& identity, hardware::Findings findings) {
  for (const ComputePath& path : findings.hardware.paths) {
    log::info("{}: {}", to_string(path.backend), path.usable() ? path.device : "not usable: " + path.problem);
  }
  Hello hello{.protocol = protocol_version,
              .profile = {settings.name.value_or(identity.name.empty() ? host_name() : identity.name),
                          release::own_version(), std::move(findings.hardware), settings.tags}};
  for (const AppDescription& app : findings.apps) hello.profile.apps[app.name] = app.version;
  hello.profile.apps[plugin::capability] = 1;
  hello.profile.machine = marks_of_machine(settings);
  declare_confinement(settings, hello.profile);
  if (const auto& pilot = settings.pilot)
    hello.profile.pilot = {pilot->group,
                           pilot->wall_time ? term_within(*pilot->wall_time) : pilot->wall_time};
  if (settings.master_blobs) hello.descriptions = std::move(findings.apps);
  return hello;
}

// What outlasts a session with the master.
struct Worker {
  const Settings& settings;
  DataFolder& folder;
  Site& site;
  update::Updater& updater;
  Identity identity;
  bool was_welcomed = false;
  bool has_twin = false;  // Another worker has its credential.
};

void work_one_session(Worker& worker, Hello hello, const std::stop_token& stop) {
  if (worker.has_twin) {
    worker.identity =
        adopt(worker.settings, join_grid(worker.identity.access, std::nullopt, stop), worker.identity);
    worker.has_twin = false;
  }
  hello.session = random_token();
  MasterClient master(worker.identity.access);
  const auto upkeep = [&] {
    // The planner may outlive its master by a moment, and must not bring back that one's folder.
    if (worker.settings.master_blobs && !std::filesystem::exists(worker.settings.data.parent_path())) return;
    worker.identity.access = master.access();
    worker.folder.restore(worker.settings.master_blobs ? nullptr : &worker.identity);
    worker.site.steward().restore_files();
  };
  Agent agent(worker.settings, worker.site, master, std::move(hello), upkeep);
  agent.greet(stop);
  worker.was_welcomed = true;
  std::optional<vitals::Reporter> reporter;
  if (!worker.settings.master_blobs && !worker.settings.is_throwaway)
    reporter.emplace(master, worker.site.steward(), worker.settings.data);
  agent.run(worker.updater, stop);
}

// A worker that is revoked ends. So does one that was never welcomed, if somebody stands ready to act on
// that: the launcher rolls a release back, and a cluster's job gives its node up. The master restarts its own
// worker.
bool is_fatal(const Worker& worker, const Error& error) {
  if (error.kind() == Error::Kind::unauthenticated || worker.settings.master_blobs) return true;
  return error.kind() != Error::Kind::conflict && !worker.was_welcomed &&
         (worker.updater.is_unproven() || worker.settings.pilot);
}

// Waits for so long, or until a release is ready.
void rest(update::Updater& updater, std::chrono::milliseconds time, const std::stop_token& stop) {
  std::stop_source enough;
  const std::stop_callback on_stop(stop, [&] { enough.request_stop(); });
  const std::stop_callback on_ready(updater.readiness(), [&] { enough.request_stop(); });
  pause(time, enough.get_token());
}

void work_until_stopped(Worker& worker, const Hello& hello, const std::stop_token& stop) {
  using namespace std::chrono_literals;
  std::string last_complaint;
  for (Backoff backoff(250ms, 15s); !stop.stop_requested(); worker.updater.switch_over(stop)) {
    try {
      work_one_session(worker, hello, stop);
    } catch (const std::exception& exception) {
      const Error error = as_error(exception);
      if (stop.stop_requested() || is_fatal(worker, error)) throw;
      const char* remedy = "trying again";
      if (error.kind() == Error::Kind::conflict) {
        worker.has_twin = true;
        remedy = "that happens when a data folder is copied, so it is joining again as a new worker";
      } else if (error.kind() == Error::Kind::bad_input && worker.updater.look_for_rescue()) {
        remedy = "waiting for a release";
      }
      if (std::exchange(last_complaint, error.what()) != error.what()) {
        log::warn("{}; {}", error.what(), remedy);
        backoff.reset();
      }
      rest(worker.updater, backoff.next(), stop);
    }
  }
}

// Throws unless the master takes the credential, which may be one that was revoked.
void require_welcome(const Identity& identity, const std::stop_token& stop) {
  MasterClient(identity.access)
      .post<release::UpdateOffer>(release::update_route, release::UpdateRequest(), stop);
}

void work(const Settings& settings, DataFolder& folder, Site& site, const std::stop_token& stop) {
  std::packaged_task<hardware::Findings(const std::stop_token&)> survey([&](const std::stop_token& own_stop) {
    return look_around(settings, site.steward().ruling().limits.cpus, own_stop);
  });
  std::future<hardware::Findings> findings = survey.get_future();
  std::jthread surveyor(std::move(survey));
  const std::stop_callback pass_on(stop, [&] { surveyor.request_stop(); });
  Identity identity = establish_identity(settings, stop);
  if (settings.updates.join_only) return require_welcome(identity, stop);
  update::Updater updater(settings.data, settings.updates);
  updater.settle();
  const Hello hello = introduce(settings, identity, findings.get());
  site.watch().begin(hello.profile.hardware,
                     settings.master_blobs ? std::vector<Backend>() : settings.backends);
  Worker worker{settings, folder, site, updater, std::move(identity)};
  work_until_stopped(worker, hello, stop);
}

void leave_grid(const Settings& settings) {
  try {
    if (const auto identity = load_identity(settings.data))
      MasterClient(identity->access)
          .call({.method = "POST", .target = "/worker/leave", .patience = std::chrono::seconds(3)});
  } catch (const Error& error) {
    const char* how_long = settings.pilot ? "for a minute" : "until an admin revokes it";
    log::info("the master goes on listing this worker {}: {}", how_long, error.what());
  }

  forget_identity(settings.data);
  for (const char* folder : {"outbox", "cache", "software", "scratch"}) empty_folder(settings.data / folder);
  remove_quietly(settings.data / CacheClaims::file_name);
  log::info("this machine has left the grid; --join INVITE joins again");
}

}  // namespace

void run_worker(Settings settings, const std::stop_token& stop) {
  vitals::keep_recent_log();
  DataFolder folder(settings.data);
  choose_confinement(settings);
  const std::stop_source ending;
  const std::stop_callback pass_on(stop, [&] { ending.request_stop(); });
  std::atomic<bool> leaving = false;
  try {
    Site site(settings, [&] {
      leaving = true;
      ending.request_stop();
    });
    work(settings, folder, site, ending.get_token());
  } catch (const Error&) {
    if (!ending.stop_requested()) throw;  // Otherwise it is only a call that the stop cut short.
  }
  if (!settings.confinement.pack_folder.empty()) remove_scratch(settings.confinement.pack_folder);
  if (leaving || settings.pilot) leave_grid(settings);
}

}  // namespace traygrid::agent
