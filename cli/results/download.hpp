// Writes one file of a job's results. It appears under its name only when it is whole.
#pragma once

#include <filesystem>

#include "cli/session.hpp"
#include "cli/submit/hashing.hpp"
#include "cli/terminal/progress.hpp"

namespace traygrid::cli {

// Gives `path` the file's run bit and time, where the file system and the file's owner allow it.
void set_attributes(const File& file, const std::filesystem::path& path);

// For a file that an app has written to a share: the job's folder there, and a check that throws bad_input
// unless the file is as it was written.
std::filesystem::path output_folder_of(const File& file);
void require_on_share(const File& file);

// Gets the file from the master or its share, by way of `draft`, whose parts are used if they are right.
// Throws BlobLost.
void download(Session& session, const File& file, const std::filesystem::path& draft,
              const std::filesystem::path& target, std::size_t threads, Progress* progress);

}  // namespace traygrid::cli
