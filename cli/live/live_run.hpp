// `run fbp --follow`: while the command waits for its job, threads feed that and keep live.png up to date.
#pragma once

#include <functional>

#include "cli/commands.hpp"
#include "cli/live/scan_feeder.hpp"

namespace traygrid::cli {

// One job for one scan.
class LiveRun {
 public:
  // `typed` must outlive this. Throws bad_input.
  LiveRun(const Invocation& typed, bool can_be_redone)
      : typed_(typed), feeder_(typed.job_options, typed.following, can_be_redone) {}

  const Submission& draft() const { return feeder_.draft(); }

  // Feeds the job for as long as `await_end` takes, and throws what either does. A second call only waits.
  // With a `folder`, the pieces are read in place from there.
  JobStatus feed_until(const std::function<JobStatus()>& await_end, Session& session, JobId job,
                       const std::filesystem::path& folder = {});

  bool scan_goes_on() const { return feeder_.scan_goes_on(typed_.stop); }
  // It is empty unless `feed_until` has returned.
  const std::optional<JobStatus>& ended_job() const { return ended_job_; }

 private:
  const Invocation& typed_;
  ScanFeeder feeder_;
  bool has_fed_ = false;
  std::optional<JobStatus> ended_job_;
};

// Calls `run_job`, and once more whenever the scan goes on after it had seemed to end. Returns the exit
// status.
int run_live(const Invocation& typed, const std::function<int(const Invocation&, LiveRun*)>& run_job);

}  // namespace traygrid::cli
