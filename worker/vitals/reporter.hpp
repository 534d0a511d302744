// Sends the master the machine's vitals for as long as a session lasts, tells it when the machine falls
// asleep, and wakes the neighbours that it names. It has threads of its own, and no pack waits for them.
#pragma once

#include <atomic>
#include <mutex>
#include <thread>

#include "common/net/master_client.hpp"
#include "common/protocol/vitals.hpp"
#include "worker/idle/steward.hpp"
#include "worker/vitals/system.hpp"

namespace traygrid::vitals {

class Reporter {
 public:
  Reporter(MasterClient& master, const idle::Steward& steward, std::filesystem::path data);
  ~Reporter();  // Hands in the last lines of the log, unless the master is away.

 private:
  void keep_reporting(const std::stop_token& stop);
  void watch_sleep(const std::stop_token& stop);
  // Returns the time until the next report is due.
  std::chrono::milliseconds report(std::chrono::milliseconds patience, const std::stop_token& stop);
  Vitals gather(const std::vector<Interface>& interfaces);
  MachineLoad measure_load();

  MasterClient& master_;
  const idle::Steward& steward_;
  const std::filesystem::path data_;
  std::atomic<bool> falls_asleep_ = false;

  std::mutex reporting_;  // Reports go one at a time, so that the last to arrive is the latest.
  Counters counters_;
  std::uint64_t lines_sent_ = 0;
  bool is_heard_ = false;

  std::jthread reporter_;
};

}  // namespace traygrid::vitals
