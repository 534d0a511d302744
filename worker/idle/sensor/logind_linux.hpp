// Who is logged in, and the lock against sleep, both from systemd-logind.
#pragma once

#include "common/os/spawn_linux.hpp"
#include "worker/idle/bus_linux.hpp"
#include "worker/idle/readings.hpp"

namespace traygrid::idle {

class Logind {
 public:
  // Fills in the sessions, or their problem, and whether the screen is held. Returns the logins' terminals.
  std::vector<std::string> read(MachineReadings& readings);
  // The lock is on sleep alone: one on idleness would also keep the screen from locking.
  void keep_awake(bool wanted);

 private:
  void read_sessions(MachineReadings& readings, std::vector<std::string>& terminals) const;

  std::optional<bus::Bus> bus_;
  std::optional<Descriptor> sleep_lock_;  // Holds no descriptor if the lock was refused.
  bool warned_ = false;
};

}  // namespace traygrid::idle
