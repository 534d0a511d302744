// Feeds a job with a scan while that is being written.
#pragma once

#include "cli/live/named_inputs.hpp"
#include "cli/live/options.hpp"
#include "cli/live/scan_end.hpp"
#include "cli/submit/draft.hpp"

namespace traygrid::cli {

class ScanFeeder {
 public:
  // A feeder that `can_be_redone` ends a scan sooner, for its caller will ask `scan_goes_on`. Throws
  // bad_input.
  ScanFeeder(const JobOptions& job, const FollowOptions& options, bool can_be_redone);

  const Submission& draft() const { return draft_; }

  // Returns once the scan has ended and the feed is closed. With a `folder`, the pieces are read in place
  // from there. If it is stopped, the job goes on with what it has; after any error of its own, the job is
  // cancelled.
  void feed(Session& session, JobId job, const std::filesystem::path& folder, const std::stop_token& stop);

  // Says whether more has come since the scan seemed to end, and first gives it a few seconds to.
  bool scan_goes_on(const std::stop_token& stop) const;

 private:
  using Clock = std::chrono::steady_clock;

  ScanEnd::Verdict follow_to_end(FrameSender& sender, const std::stop_token& stop);
  // Returns whether the scan has ended.
  bool look(FrameSender& sender, bool is_last);
  // `stamps` are those of the scan itself.
  void note_changes(Stamps stamps);
  Clock::time_point still_since() const;
  void say_what_is_awaited();

  Submission draft_;
  FileAndPath place_;
  NamedInputs named_;
  ScanEnd::Terms terms_;
  ScanEnd end_;
  bool watches_after_end_;  // Whoever gives --linger has said how long more may take to come.

  std::unique_ptr<GrowingScan> scan_;  // It is null until there is a file or a folder.
  bool has_begun_ = false;             // Until the scan has a file, it is awaited for as long as it takes.
  bool has_ended_ = false;
  Sighting seen_;
  std::optional<Stamps> stamps_;
  Clock::time_point started_at_ = Clock::now();
  Clock::time_point changed_at_;
  std::string last_awaited_;
};

}  // namespace traygrid::cli
