// Anything in the worker's data folder may be removed or damaged at any time.
#pragma once

#include <filesystem>
#include <optional>

#include "common/protocol/file.hpp"

namespace traygrid::agent {

// Returns nothing if the file is missing or unreadable.
std::optional<std::string> try_to_read(const std::filesystem::path& file);

// Returns nothing if the file is missing, unreadable, or holds other bytes than the blob's.
std::optional<std::string> read_if_sound(const std::filesystem::path& file, const Part& blob);

// Makes sure that there is a folder that we can write to. Returns true if it had to be made.
bool restore_folder(const std::filesystem::path& folder);

// Removes a file or a tree, as far as it can.
void remove_quietly(const std::filesystem::path& path);

}  // namespace traygrid::agent
