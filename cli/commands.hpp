// The commands. Each stands in one file with its options.
#pragma once

#include "cli/live/options.hpp"
#include "cli/options.hpp"
#include "cli/selection.hpp"
#include "cli/submit/draft.hpp"
#include "cli/terminal/output.hpp"
#include "cli/watch/options.hpp"

namespace traygrid::cli {

// What has been typed, as far as several commands share it.
struct Invocation {
  std::stop_token stop;
  std::function<int(const Invocation&)> action;  // It is the chosen command's, and returns the exit status.
  bool json = false;

  JobId job;
  JobSelection selection;
  std::string out;
  std::optional<std::string> merge;
  bool overwrite = false;
  bool then_delete = false;

  JobOptions job_options;
  FollowOptions following;
  bool local = false;
  WatchOptions watch;
  std::string plugin;  // Its library, or a folder that holds that.
};

Session connect(const Invocation& typed);

void print_json(const auto& value) { print(json_document(value)); }

// They make a list, unless the selection is just one number.
inline void print_json(const std::vector<JobStatus>& jobs, const JobSelection& selection) {
  selection.is_one_job() ? print_json(jobs.front()) : print_json(jobs);
}

using AddCommands = void(const Subcommand& traygrid);
AddCommands add_job_commands, add_rerun_command, add_watch_command, add_steering_commands, add_show_command,
    add_listing_commands, add_logs_command, add_usage_command, add_login_commands, add_open_command,
    add_admin_commands, add_user_commands, add_worker_commands, add_release_commands, add_plugin_commands,
    add_pilot_commands;

}  // namespace traygrid::cli
