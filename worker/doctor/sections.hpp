// The parts of the doctor's report. None of them changes anything, on this machine or on the master.
#pragma once

#include <stop_token>

#include "worker/agent/settings.hpp"
#include "worker/doctor/report.hpp"

namespace traygrid::doctor {

inline constexpr const char* ask_for_bug_report =
    "This should not happen: please send this report with a bug report.";

// These two need settings in which the sandbox has been chosen.
void examine_sandbox(const agent::Settings& settings, Report& report);
void examine_paths(const agent::Settings& settings, Report& report, const std::stop_token& stop);

void examine_idleness(const agent::Settings& settings, const std::vector<std::filesystem::path>& sockets,
                      Report& report, const std::stop_token& stop);
void examine_link(const agent::Settings& settings, Report& report, const std::stop_token& stop);

}  // namespace traygrid::doctor
