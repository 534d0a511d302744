#pragma once

#include <filesystem>

namespace traygrid {

// Returns once all that has been written under `folder` is on disk, which is far quicker than a sync of each
// file. Throws `unavailable` if some of it could not be.
void flush_file_system(const std::filesystem::path& folder);

// Whether `folder` lies on one of the usual file systems of this machine's own disks or memory.
bool is_on_local_disk(const std::filesystem::path& folder);

}  // namespace traygrid
