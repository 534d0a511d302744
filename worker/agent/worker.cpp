#include "worker/agent/worker.hpp"

#include <atomic>
#include <future>
#include <thread>

#include "common/crypto/random.hpp"
#include "common/log.hpp"
#include "common/os/disk.hpp"
#include "common/os/host.hpp"
#include "common/plugin/job.hpp"
#include "common/protocol/pilots.hpp"
#include "common/release/installation.hpp"
#include "worker/agent/agent.hpp"
#include "worker/agent/confinement.hpp"
#include "worker/agent/identity.hpp"
#include "worker/hardware/detect.hpp"

namespace traygrid::agent {
namespace {

// Attempts are numbered by one master for one worker, so kept results mean nothing under another identity.
Identity adopt(const Settings& settings, Identity identity, const std::optional<Identity>& former) {
  if (former && (former->worker != identity.worker || former->access.token != identity.access.token)) {
    empty_folder(settings.data / "outbox");
  }
  if (!former || former->access.pin != identity.access.pin) update::Memory(settings.data).forget_all();
  identity.name = settings.name.value_or(former ? former->name : "");
  save_identity(settings.data, identity);
  return identity;
}

Identity establish_identity(const Settings& settings, const std::stop_token& stop) {
  if (settings.master_blobs) return {.access = parse_invite(settings.invite.value_or(""))};
  const std::optional<Identity> known = load_identity(settings.data);
  if (settings.invite) return adopt(settings, join(read_invite(*settings.invite), known, stop), known);
  if (!known) throw bad_input("this worker has not joined a grid yet: start it once with --join INVITE");
  return settings.name ? adopt(settings, *known, known) : *known;
}

// The master's own worker computes on no path, and the master waits for it.
hardware::Findings look_around(const Settings& settings, int cpus, const std::stop_token& stop) {
  return settings.master_blobs ? hardware::detect_apps(cpus, stop)
                               : hardware::detect(cpus, settings.backends, stop);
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
  declare_confinement(settings, hello.profile);
  if (const auto& pilot = settings.pilot)
    hello.profile.pilot = {pilot->group,
                           pilot->wall_time ? term_within(*pilot->wall_time) : pilot->wall_time};
  if (settings.master_blobs) hello.descriptions = std::move(findings.apps);
  return hello;
}

void work_one_session(const Settings& settings, Site& site, Identity& identity, Hello hello,
                      update::Updater& updater, const std::stop_token& stop) {
  hello.session = random_token();
  MasterClient master(identity.access);
  const auto save_urls = [&] {
    if (std::exchange(identity.access, master.access()).urls == master.access().urls) return;
    try {
      save_identity(settings.data, identity);
    } catch (const std::runtime_error& error) {
      log::warn("the master's new URLs are not saved: {}", error.what());
    }
  };
  Agent(settings, site, master, std::move(hello), save_urls).run(updater, stop);
}

void work(const Settings& settings, Site& site, const std::stop_token& stop) {
  std::packaged_task<hardware::Findings(const std::stop_token&)> survey([&](const std::stop_token& own_stop) {
    return look_around(settings, site.steward().ruling().limits.cpus, own_stop);
  });
  std::future<hardware::Findings> findings = survey.get_future();
  std::jthread surveyor(std::move(survey));
  const std::stop_callback pass_on(stop, [&] { surveyor.request_stop(); });
  Identity identity = establish_identity(settings, stop);
  update::Updater updater(settings.data, settings.updates);
  if (settings.updates.join_only) return updater.pin_key(stop);
  updater.settle();
  const Hello hello = introduce(settings, identity, findings.get());
  site.watch().begin(hello.profile.hardware,
                     settings.master_blobs ? std::vector<Backend>() : settings.backends);
  for (; !stop.stop_requested(); updater.switch_over(stop)) {
    try {
      work_one_session(settings, site, identity, hello, updater, stop);
    } catch (const Error& error) {
      if (updater.await_rescue(error, stop)) continue;
      if (error.kind() != Error::Kind::conflict || settings.master_blobs) throw;
      log::warn("{}, as happens when a data folder is copied; joining again as a new worker", error.what());
      identity = adopt(settings, join(identity.access, std::nullopt, stop), identity);
    }
  }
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
  log::info("this machine has left the grid; --join INVITE joins again");
}

}  // namespace

void run_worker(Settings settings, const std::stop_token& stop) {
  const DiskFile lock = lock_data_folder(settings.data, "worker");
  choose_confinement(settings);
  const std::stop_source ending;
  const std::stop_callback pass_on(stop, [&] { ending.request_stop(); });
  std::atomic<bool> leaving = false;
  try {
    Site site(settings, [&] {
      leaving = true;
      ending.request_stop();
    });
    work(settings, site, ending.get_token());
  } catch (const Error&) {
    if (!ending.stop_requested()) throw;  // Otherwise it is only a call that the stop cut short.
  }
  if (leaving || settings.pilot) leave_grid(settings);
}

}  // namespace traygrid::agent
