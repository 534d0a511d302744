// The long lists of options: those of a job, of an app and of pilots.
#pragma once

#include <CLI/CLI.hpp>

#include "cli/commands.hpp"
#include "kernels/app.hpp"

namespace traygrid::cli {

// A check that adds nothing to the help.
CLI::Validator one_of(const std::vector<std::string>& choices);

void add_command_options(CLI::App& command, JobOptions& job);
void add_job_options(CLI::App& command, JobOptions& job);
void add_app_option(CLI::App& command, const Option& option, JobOptions& job);
void add_pilot_options(CLI::App& command, PilotOptions& pilot);

}  // namespace traygrid::cli
