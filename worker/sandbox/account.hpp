// The account under which a sandbox's packs run. It is the worker's own, unless that is root.
#pragma once

#include <filesystem>

namespace traygrid::sandbox {

// Whether the worker is root, and is able to run its packs as nobody.
bool packs_change_account();

// Whether the folder's mode keeps that account from listing it, or from writing to it.
bool is_closed_to_packs(const std::filesystem::path& folder, bool for_writing);

// Without namespaces, that account must find its way to the packs' files along the real path, and the data
// folder is closed to it. This makes a folder for them that stands in for `data`, or throws.
std::filesystem::path make_reachable_folder(const std::filesystem::path& data);

// New files get no fewer permissions than the folder has, even where the sandbox forbids changing them.
void create_files_like(const std::filesystem::path& folder);

}  // namespace traygrid::sandbox
