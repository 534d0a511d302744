// Brings a job's results to this machine.
#pragma once

#include <filesystem>

#include "cli/session.hpp"

namespace traygrid::cli {

// Makes the folder. Throws bad_input if results could not be written there.
void prepare_out_folder(const std::filesystem::path& folder);

// Writes what exists so far. If that is all, tells the master that the job may expire.
void fetch(Session& session, const JobStatus& job, const std::filesystem::path& folder);

// Prints a pack's stdout and then its stderr.
void print_logs(Session& session, JobId job, std::int64_t index);

}  // namespace traygrid::cli
