#include "worker/update/updater.hpp"

#include "common/log.hpp"
#include "common/pause.hpp"
#include "common/release/installation.hpp"
#include "worker/membership/identity.hpp"
#include "worker/update/download.hpp"
#include "worker/update/trial.hpp"
#include "worker/update/trusted_key.hpp"

namespace traygrid::update {
namespace {

constexpr const char* switched_off = "its owner has turned updates off";

release::Manifest vet(const release::UpdateOffer& offer) {
  release::Manifest manifest = release::verify(offer.manifest, offer.keyring.key);
  if (manifest.platform != release::own_platform())
    throw bad_input("it is for {}, and this machine is {}", manifest.platform, release::own_platform());
  if (!release::is_newer(manifest.version, release::own_version()))
    throw bad_input("it is signed as {}, which is not newer than {}", manifest.version,
                    release::own_version());
  if (manifest.version != offer.version) throw bad_input("it is signed as {}", manifest.version);
  return manifest;
}

}  // namespace

Updater::Updater(std::filesystem::path data, Settings settings)
    : data_(std::move(data)), settings_(std::move(settings)), memory_(data_) {}

void Updater::settle() {
  if (!launch_) return;
  try {
    for (const release::Refusal& failure : launch_->failures) memory_.refuse(failure);
    if (!memory_.shelf().order().empty())
      memory_.yield_to(release::version_of(launch_->launcher.parent_path().parent_path()));
    const std::vector<std::string> order = memory_.shelf().order();
    if ((order.empty() ? "" : order.front()) != launch_->release) throw Relaunch();
  } catch (const std::runtime_error& error) {
    log::warn("staying at version {}: {}", release::own_version(), error.what());
  }
}

void Updater::note_welcome() {
  if (!launch_) return;
  try {
    if (!launch_->release.empty()) memory_.prove(launch_->release);
  } catch (const std::runtime_error& error) {
    log::warn("cannot note that this release works: {}", error.what());
  }
  begin_looking();
}

bool Updater::is_unproven() const {
  std::error_code unknown;
  return launch_ && !launch_->release.empty() &&
         !std::filesystem::exists(memory_.shelf().proof(launch_->release), unknown);
}

bool Updater::look_for_rescue() {
  if (!launch_ || !settings_.enabled) return false;
  begin_looking();
  return true;
}

// Packs may have taken hours to finish, and the release may have been halted meanwhile.
void Updater::switch_over(const std::stop_token& stop) {
  if (!ready_.stop_requested() || stop.stop_requested()) return;
  looker_.join();
  ready_ = {};
  try {
    MasterClient master = connect();
    if (ask(master, "", stop).version != ready_version_) throw not_found("the master no longer offers it");
    memory_.put_first(ready_version_, launch_->release);
  } catch (const std::runtime_error& error) {
    return log::info("not switching to release {}: {}", ready_version_, error.what());
  }
  log::info("switching to release {}", ready_version_);
  if (!stop.stop_requested()) throw Relaunch();
}

void Updater::begin_looking() {
  if (!looker_.joinable())
    looker_ = std::jthread([this](const std::stop_token& stop) { keep_looking(stop); });
}

void Updater::keep_looking(const std::stop_token& stop) {
  for (; !stop.stop_requested(); pause(settings_.interval, stop)) {
    try {
      if (!look(stop)) continue;
      log::info("release {} is ready, and takes over once the running packs are done", ready_version_);
      ready_.request_stop();
      return;
    } catch (const std::runtime_error&) {
      continue;  // The master is out of reach, which the agent reports.
    }
  }
}

// Says whether a release is ready.
bool Updater::look(const std::stop_token& stop) {
  MasterClient master = connect();
  const release::UpdateOffer offer = ask(master, settings_.enabled ? "" : switched_off, stop);
  try {
    TrustedKey(data_).follow(offer.keyring);
    memory_.tidy({offer.version, launch_->release});
    return settings_.enabled && !offer.version.empty() && prepare(master, offer, stop);
  } catch (const std::runtime_error& error) {
    if (stop.stop_requested()) throw;
    if (std::exchange(last_obstacle_, error.what()) != error.what())
      log::warn("cannot update: {}", error.what());
    ask(master, error.what(), stop);
    return false;
  }
}

bool Updater::prepare(MasterClient& master, const release::UpdateOffer& offer, const std::stop_token& stop) {
  release::check_version(offer.version);
  try {
    const release::Manifest manifest = vet(offer);
    const std::filesystem::path folder = memory_.shelf().folder / manifest.version;
    log::info("downloading release {}", manifest.version);
    download(master, manifest, folder, stop);
    hold_trial(folder, manifest.version, settings_.arguments, stop);
    ready_version_ = manifest.version;
    return true;
  } catch (const Error& error) {
    if (error.kind() != Error::Kind::bad_input || stop.stop_requested()) throw;
    ask(master, "", stop);  // Throws if the master is away, which would explain a failed trial.
    memory_.refuse({offer.version, error.what()});
  }
  ask(master, "", stop);
  return false;
}

release::UpdateOffer Updater::ask(MasterClient& master, std::string obstacle, const std::stop_token& stop) {
  const release::UpdateRequest request{release::own_platform(), release::own_version(), std::move(obstacle),
                                       memory_.refusals()};
  return master.post<release::UpdateOffer>(release::update_route, request, stop);
}

// A client for each look, so that no connection is held between them and new URLs are known.
MasterClient Updater::connect() const {
  const auto identity = load_identity(data_);
  if (!identity) throw unavailable("{} has lost its worker.json", data_.string());
  return MasterClient(identity->access);
}

}  // namespace traygrid::update
