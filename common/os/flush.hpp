#pragma once

#include <filesystem>

namespace traygrid {

// Returns once all that has been written under `folder` is on disk, which is far quicker than a sync of each
// file. Throws `unavailable` if some of it could not be.
void flush_file_system(const std::filesystem::path& folder);

}  // namespace traygrid
