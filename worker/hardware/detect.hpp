// Finds out what this machine can compute on. Each back end is tried in a child of its own, under a time-out,
// so that no driver is ever loaded into the agent and none can hang it.
#pragma once

#include <optional>
#include <stop_token>

#include "common/protocol/hardware.hpp"

namespace traygrid::hardware {

struct Findings {
  Hardware hardware;
  std::vector<AppDescription> apps;
};

// Throws `unavailable` if the runner does not work at all.
Findings detect(std::optional<int> cpus, const std::vector<Backend>& backends, const std::stop_token& stop);
// The same without any compute path, which is quicker.
Findings detect_apps(std::optional<int> cpus, const std::stop_token& stop);
// The same without the apps either, which starts no program.
Findings detect_machine(std::optional<int> cpus);

// `hardware`, with the back ends that need a driver probed anew.
Hardware detect_gpus_again(Hardware hardware, const std::vector<Backend>& backends,
                           const std::stop_token& stop);

// Puts `hardware.paths` in order of preference, and lists each working card once.
void rank_devices(Hardware& hardware);

}  // namespace traygrid::hardware
