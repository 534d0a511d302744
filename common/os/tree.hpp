// Folders in which a user's program has had its way.
#pragma once

#include <filesystem>
#include <set>
#include <string>

namespace traygrid {

// Removes all that is in `folder` but its `kept` entries, however deep, unreadable or oddly named. It follows
// no link and enters no mount. Throws std::filesystem::filesystem_error for the first entry that stays, after
// it has removed the others.
void remove_contents(const std::filesystem::path& folder, const std::set<std::string>& kept = {});

// Stands for what a program can change about the folder itself, such as its mode. Empty if it is not there.
std::string attributes_of(const std::filesystem::path& folder);

// Whether a folder's `stamp_of` is sure to change with its entries.
extern const bool folders_have_stamps;

}  // namespace traygrid
