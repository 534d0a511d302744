#include "master/tls/certificate_files.hpp"

#include <csignal>

#include "common/base/error.hpp"
#include "common/log.hpp"
#include "common/os/disk.hpp"
#include "common/pause.hpp"

namespace traygrid {
namespace {

using namespace std::chrono_literals;

constexpr auto tick = 200ms;
constexpr std::int64_t ticks_between_looks = 2s / tick;
constexpr std::int64_t ticks_between_renewals = 24h / tick;
constexpr std::uint64_t max_file_bytes = 1 << 20;

sigset_t hang_up() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGHUP);
  return signals;
}

bool take_hang_up() {
  const sigset_t signals = hang_up();
  const timespec no_wait{};
  return sigtimedwait(&signals, nullptr, &no_wait) == SIGHUP;
}

}  // namespace

// Stop signals leave out one that is ignored. Linux keeps it pending all the same, since it is blocked.
void reserve_hang_up_for_certificates() {
  std::signal(SIGHUP, SIG_IGN);
  const sigset_t signals = hang_up();
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
}

CertificateFiles::CertificateFiles(Settings settings, CertificateChooser& chooser)
    : settings_(std::move(settings)), chooser_(chooser) {
  if (!settings_.admins_chain.empty()) {
    try {
      admins_in_use_ = read_admins();
      KeyPair pair = KeyPair::parse(admins_in_use_.first, admins_in_use_.second);
      if (!pair.is_valid_for(0))
        log::warn("{} has expired, or is not valid yet", settings_.admins_chain.string());
      chooser_.set_admins(std::move(pair));
    } catch (const Error& error) {
      throw bad_input("cannot use --cert {} with --key {}: {}", settings_.admins_chain.string(),
                      settings_.admins_key.string(), error.what());
    }
  }
  if (settings_.admins_chain.empty() || has_had_authority(settings_.data_folder)) {
    authority_ = open_authority(settings_.data_folder);
    chooser_.set_grids(grids_certificate(settings_.data_folder, settings_.hosts));
  }
  watcher_ = std::jthread([this](const std::stop_token& stop) { watch(stop); });
}

void CertificateFiles::watch(const std::stop_token& stop) {
  for (std::int64_t ticks = 1; !stop.stop_requested(); ++ticks) {
    pause(tick, stop);
    const bool is_asked = take_hang_up();
    if (!authority_.pin.empty() && (is_asked || ticks % ticks_between_renewals == 0)) renew_grids();
    if (!settings_.admins_chain.empty() && (is_asked || ticks % ticks_between_looks == 0))
      renew_admins(is_asked);
  }
}

void CertificateFiles::renew_grids() {
  try {
    if (pin_of(read_file(settings_.data_folder / "ca.key")) != authority_.pin)
      throw bad_input("ca.key has changed, which takes a restart");
    chooser_.set_grids(grids_certificate(settings_.data_folder, settings_.hosts));
  } catch (const std::runtime_error& error) {
    log::warn("the grid's certificate stays as it is: {}", error.what());
  }
}

void CertificateFiles::renew_admins(bool is_asked) {
  const std::string name = settings_.admins_chain.string();
  try {
    Texts texts = read_admins();
    if (texts != admins_in_use_) {
      KeyPair pair = KeyPair::parse(texts.first, texts.second);
      if (!pair.is_valid_for(0)) throw bad_input("it has expired, or is not valid yet");
      chooser_.set_admins(std::move(pair));
      admins_in_use_ = std::move(texts);
      log::info("the renewed certificate in {} is in use", name);
    } else if (is_asked) {
      log::info("the certificate in {} has not changed", name);
    }
    last_complaint_.clear();
  } catch (const std::runtime_error& error) {
    if (std::exchange(last_complaint_, error.what()) != error.what() || is_asked)
      log::warn("cannot use what is now in {}: {}; the earlier certificate stays until that is mended", name,
                error.what());
  }
}

CertificateFiles::Texts CertificateFiles::read_admins() const {
  return {read_file(settings_.admins_chain, max_file_bytes), read_file(settings_.admins_key, max_file_bytes)};
}

}  // namespace traygrid
