// The entries of folders, where std::filesystem falls short on Windows. It knows no links there: `is_symlink`
// is always false, and `remove_all` and `recursive_directory_iterator` follow them. Nor does it remove a
// read-only file.
#pragma once

#include <filesystem>
#include <string_view>

namespace traygrid {

// Whether `path` itself is a symbolic link or, on Windows, a junction.
bool is_link(const std::filesystem::path& path);

// Removes a file, a link or an empty folder, if it is there. Throws std::filesystem::filesystem_error.
void remove_entry(const std::filesystem::path& path);

// Renames, and replaces what is there. Like `remove_entry`, it outwaits a virus scanner or another reader
// that has the file open for a moment. Throws std::filesystem::filesystem_error.
void rename_entry(const std::filesystem::path& from, const std::filesystem::path& to);

// Whether an error's text has the system's words for a full disk, or for a quota that is used up.
bool tells_of_full_disk(std::string_view text);

// The one name of `path`, with links resolved as far as it exists; empty on failure. It is meant for
// comparing.
std::filesystem::path real_path(const std::filesystem::path& path);

}  // namespace traygrid
