// Says how a watch's jobs have ended, and brings their results to --out.
#pragma once

#include "cli/commands.hpp"
#include "cli/watch/history.hpp"
#include "cli/watch/setbacks.hpp"

namespace traygrid::cli::watching {

class Delivery {
 public:
  Delivery(Session& session, const Invocation& typed, History& history);

  // Takes only what the folders show to be delivered for done.
  void start_over();

  // Goes once through the jobs as they were last read. True while results are still to come.
  bool deliver();
  bool has_failures() const { return has_failed_job_ || !setbacks_.empty(); }

 private:
  std::filesystem::path folder_for(const WatchedJob& job) const;
  bool has_its_folder(const WatchedJob& job) const;
  bool deliver_file(const std::map<int, Chain>& versions);
  bool deliver_chain(const Chain& chain);
  void conclude(const WatchedJob& job);
  void fetch_results(const WatchedJob& job, const JobStatus& status);
  void delete_if_done(const Chain& chain);
  void attempt(const WatchedJob& job, const std::function<void()>& action);

  Session& session_;
  const Invocation& typed_;
  History& history_;
  std::map<JobId, JobState> concluded_;
  std::set<JobId> fetched_here_;
  Setbacks<JobId> setbacks_;
  bool has_failed_job_ = false;
  bool is_history_stale_ = false;
};

}  // namespace traygrid::cli::watching
