// The archive that --software names, or that --requirements and --conda make. A folder is packed into one,
// which lasts as long as this does.
#pragma once

#include <stop_token>

#include "cli/submit/draft.hpp"
#include "common/os/disk.hpp"

namespace traygrid::cli {

class SoftwareArchive {
 public:
  // Adds it to the job's inputs. Throws bad_input for what is neither an archive nor a folder with a bin/.
  SoftwareArchive(const JobOptions& options, Submission& job, const std::stop_token& stop);

 private:
  std::optional<TemporaryFile> packed_;
};

}  // namespace traygrid::cli
