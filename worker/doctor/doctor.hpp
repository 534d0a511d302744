// `traygrid-worker doctor` finds out, by trying, what a worker with these settings can do on this machine.
#pragma once

#include <stop_token>

#include "worker/agent/settings.hpp"

namespace traygrid::doctor {

// The settings file that the installers give this account's worker, if there is one.
std::optional<std::filesystem::path> installed_settings();

// Prints the report, and returns the exit status. `file` is the one that settings were read from, if any, and
// `sockets` are where a running worker may be.
int examine(const agent::Settings& settings, const std::string& file,
            const std::vector<std::filesystem::path>& sockets, const std::stop_token& stop);

}  // namespace traygrid::doctor
