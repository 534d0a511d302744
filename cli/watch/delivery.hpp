// Says how a watch's jobs have ended, and brings their results to --out.
#pragma once

#include "cli/commands.hpp"
#include "cli/watch/history.hpp"
#include "cli/watch/setbacks.hpp"

namespace traygrid::cli::watching {

class Delivery {
 public:
  // Takes what an earlier watcher has delivered for done.
  Delivery(Session& session, const Invocation& typed, History& history);

  // Goes once through the jobs as they were last read. True while results are still to come.
  bool deliver();
  bool has_failures() const { return has_failed_job_ || !setbacks_.empty(); }

 private:
  std::filesystem::path folder_for(const WatchedJob& job) const;
  bool deliver_chain(const Chain& chain);
  void conclude(const WatchedJob& job);
  void delete_if_done(const Chain& chain);
  void attempt(const WatchedJob& job, const std::function<void()>& action);

  Session& session_;
  const Invocation& typed_;
  History& history_;
  std::map<JobId, JobState> concluded_;
  Setbacks<JobId> setbacks_;
  bool has_failed_job_ = false;
  bool is_history_stale_ = false;
};

}  // namespace traygrid::cli::watching
