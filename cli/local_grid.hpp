// A private master and worker for one job. They end with this object, and also if the process is killed.
#pragma once

#include "cli/run_folder.hpp"
#include "cli/session.hpp"
#include "common/os/child.hpp"
#include "common/protocol/submission.hpp"

namespace traygrid::cli {

class LocalGrid {
 public:
  // `out` is where the job's results are to end up.
  LocalGrid(const JobSpec& job, const std::filesystem::path& out);

  // Waits for the worker to report its hardware, and fits the job to this grid.
  void adopt(Submission& job, const std::stop_token& stop);
  const Access& access() const { return access_; }
  // A private folder that lasts as long as the grid.
  const std::filesystem::path& folder() const { return folder_.path(); }
  // Makes a folder for a feed's pieces, which lasts as long. It lies beside the results, if they are on this
  // machine.
  std::filesystem::path make_feed_folder() const;
  // Throws if the worker has ended.
  void check_worker();
  // Leaves the master's data on the disk for good, and returns its folder.
  std::filesystem::path keep_data();

 private:
  [[noreturn]] void fail(Child& child, std::string_view name);

  RunFolder folder_;
  std::optional<RunFolder> staging_;  // Beside the results, so that an app's outputs are not copied.
  Child master_;
  Access access_;
  std::optional<Child> worker_;
};

}  // namespace traygrid::cli
