// Brings a job's results to this machine.
#pragma once

#include <filesystem>

#include "cli/session.hpp"

namespace traygrid::cli {

struct FetchOptions {
  std::filesystem::path folder;
  bool overwrite = false;
  std::string grid;                  // Tells this grid's jobs from those of another.
  std::optional<std::string> merge;  // The file of each pack that goes into merged.csv.
};

// Writes what exists so far. If that is all, tells the master that the job may expire. Throws ResultsLost,
// after it has written the rest, if some are damaged.
void fetch(Session& session, const JobStatus& job, const FetchOptions& options);

// Deletes a job that has ended, once what was fetched of it is safe on the disk.
void delete_fetched(Session& session, const JobStatus& job, const std::filesystem::path& folder);

}  // namespace traygrid::cli
