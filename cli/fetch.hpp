// Brings a job's results to this machine.
#pragma once

#include <filesystem>

#include "cli/session.hpp"

namespace traygrid::cli {

// Makes the folder. Throws bad_input if results could not be written there.
void prepare_out_folder(const std::filesystem::path& folder);

// Writes what exists so far. If that is all, tells the master that the job may expire.
void fetch(Session& session, const JobStatus& job, const std::filesystem::path& folder);

// Deletes a job that has ended, once what was fetched of it is safe on the disk.
void delete_fetched(Session& session, const JobStatus& job, const std::filesystem::path& folder);

}  // namespace traygrid::cli
