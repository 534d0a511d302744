// The jobs that a watch has made, as the master has them. A watcher stores nothing of its own, so it may be
// killed at any moment, and go on from any machine.
#pragma once

#include <set>
#include <utility>

#include "cli/session.hpp"
#include "common/protocol/watching.hpp"

namespace traygrid::cli::watching {

// The jobs for one version of a file, by step. It is never empty.
using Chain = std::vector<WatchedJob>;

class History {
 public:
  History(Session& session, std::string watch) : session_(session), watch_(std::move(watch)) {}

  const std::string& watch() const { return watch_; }

  // Each ends the life of the chains that have been handed out. The second also learns how unfinished jobs
  // stand and, once a minute, whether any other has been retried or deleted.
  void read_new_jobs();
  void refresh();
  void read_all();
  // Says whether the master has forgotten jobs since this was last asked.
  bool take_loss() { return std::exchange(has_lost_jobs_, false); }

  // Each file's chains by version, under the hash of its name.
  const std::map<std::string, std::map<int, Chain>>& files() const { return files_; }
  const Chain* latest_of(const std::string& name) const;
  const Chain* with_identity(const std::string& identity) const;

 private:
  std::set<JobId> read_after(JobId job);

  Session& session_;
  std::string watch_;
  std::map<std::string, std::map<int, Chain>> files_;
  std::map<std::string, std::pair<std::string, int>> places_;  // In `files_`, by identity.
  std::set<JobId> unfinished_;
  JobId newest_;
  bool has_lost_jobs_ = false;
  std::chrono::steady_clock::time_point all_read_at_;
};

}  // namespace traygrid::cli::watching
