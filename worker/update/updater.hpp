// Keeps the worker up to date: asks the master now and then, and verifies, downloads and tries what it
// offers. A release that fails any of that is refused for good, and the master is told why. One that passes
// is put first in the launcher's order once the agent has finished its packs.
//
// Without a launcher it does nothing. One thread calls it.
#pragma once

#include <thread>

#include "common/net/master_client.hpp"
#include "worker/update/launch.hpp"
#include "worker/update/memory.hpp"
#include "worker/update/settings.hpp"

namespace traygrid::update {

class Updater {
 public:
  // The caller holds the data folder's lock.
  Updater(std::filesystem::path data, Settings settings);

  // Records what the launcher has found out. Throws Relaunch if another version should run instead of this
  // one.
  void settle();

  // Requested once a release is ready.
  std::stop_token readiness() const { return ready_.get_token(); }
  // The master has accepted this version, so the launcher need not doubt it any more. Begins to look.
  void note_welcome();
  // Whether this is a release that the master has never welcomed. If it ends, the launcher rolls it back.
  bool is_unproven() const;
  // The master will not work with this version. Looks for a release, if it may, and says whether it does.
  bool look_for_rescue();
  // Puts the ready release first if the master still offers it, and then throws Relaunch.
  void switch_over(const std::stop_token& stop);

 private:
  void begin_looking();
  void keep_looking(const std::stop_token& stop);
  bool look(const std::stop_token& stop);
  bool prepare(MasterClient& master, const release::UpdateOffer& offer, const std::stop_token& stop);
  release::UpdateOffer ask(MasterClient& master, std::string obstacle, const std::stop_token& stop);
  MasterClient connect() const;

  std::filesystem::path data_;
  Settings settings_;
  std::optional<Launch> launch_ = read_launch();
  Memory memory_;

  // The looker's own while it runs.
  std::string last_obstacle_;
  std::string ready_version_;

  std::stop_source ready_;
  std::jthread looker_;
};

}  // namespace traygrid::update
