// What each command does, once its command line has been read. Each returns the exit status.
#pragma once

#include <stop_token>

#include "cli/listings.hpp"
#include "cli/live/options.hpp"
#include "cli/pilot/commands.hpp"
#include "cli/release_commands.hpp"
#include "cli/submit/draft.hpp"
#include "cli/user_commands.hpp"
#include "cli/watch/options.hpp"
#include "common/protocol/ids.hpp"

namespace traygrid::cli {

// Everything that can be typed. Each command looks only at its own.
struct Invocation {
  std::stop_token stop;
  bool json = false;
  JobId job;
  JobSelection selection;
  bool only_failed = false;
  std::optional<std::string> merge;
  std::int64_t index = 0;
  int priority = 0;
  std::string out;
  bool overwrite = false;
  bool then_delete = false;
  bool follow = false;
  std::optional<int> attempt;
  JobOptions job_options;
  FollowOptions following;
  bool local = false;
  std::optional<std::string> state;
  bool with_paths = false;
  bool only_problems = false;
  std::optional<std::string> tag;
  std::string by = "user";
  std::string since = "30d";
  bool csv = false;
  std::string invite;
  std::string role = "user";
  std::optional<std::string> expires;
  std::optional<int> uses;
  bool returning = false;
  bool install = false;
  std::string name;
  std::string worker_action;
  int port = 0;
  bool no_browser = false;
  UserOptions user;
  ReleaseOptions release;
  PilotOptions pilot;
  WatchOptions watch;
  std::string plugin;  // Its library, or a folder that holds that.
};

Format format_of(const Invocation& typed);
Session connect(const Invocation& typed);

using Command = int(const Invocation&);

namespace command {
Command login, logout, open;
Command submit, run, wait, fetch, logs;
Command why, packs, jobs, workers, storage, apps;
// rerun.cpp, show.cpp, usage.cpp
Command rerun, show, usage;
// watch/command.cpp
Command watch;
// steering_commands.cpp
Command pause, resume, priority, retry, cancel, remove;
// admin_commands.cpp
Command invite, tokens, revoke, audit;
// worker_commands.cpp
Command worker;
// user_commands.cpp
Command users, user_set, user_remove;
}  // namespace command

}  // namespace traygrid::cli
