#pragma once

#include <filesystem>

namespace traygrid {

// Returns once all that has been written under `folder` is on disk, which is far quicker than a sync of each
// file. Throws `unavailable` if some of it could not be.
void flush_file_system(const std::filesystem::path& folder);

// Whether `folder` lies on one of the usual file systems of this machine's own disks or memory.
bool is_on_local_disk(const std::filesystem::path& folder);

// Names the kind of network file system that `folder` lies on, such as "NFS", or gives nothing. It is for
// Linux alone.
std::string_view network_file_system_of(const std::filesystem::path& folder);

}  // namespace traygrid
