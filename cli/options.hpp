// The long lists of options: those of a job, of an app, of a watch and of pilots.
#pragma once

#include <CLI/CLI.hpp>

#include "cli/commands.hpp"
#include "common/protocol/job_options.hpp"
#include "kernels/host/library.hpp"

namespace traygrid::cli {

// A check that adds nothing to the help.
CLI::Validator one_of(const std::vector<std::string>& choices);
// An empty value, as from a variable that is not set, would otherwise count as no option at all.
CLI::Validator not_empty();

// `name` is that of one in the table.
void add_job_option(CLI::App& command, std::string_view name, JobOptions& job);
void add_job_options(CLI::App& command, JobOptions& job);
void add_app_option(CLI::App& command, const Option& option, JobOptions& job);
void add_follow_options(CLI::App& command, FollowOptions& following);
void add_selection_options(CLI::App& command, JobSelection& selection);
void add_watch_options(CLI::App& command, Invocation& typed);
void add_pilot_options(CLI::App& command, PilotOptions& pilot);

}  // namespace traygrid::cli
