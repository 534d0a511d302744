// Shows whether two masters have one blob folder. The active one keeps putting a new, empty file there, and
// its name in the database, so that even a copy of the folder is soon found out.
#pragma once

#include <thread>

#include "master/coordinator.hpp"

namespace traygrid {

// Returns the name of a new mark.
std::string add_blob_mark(const std::filesystem::path& blob_folder);

bool has_blob_mark(const std::filesystem::path& blob_folder, const std::string& mark);
// Throws bad_input unless the folder has the mark or, for a grid that has none yet, no mark at all.
void require_blob_mark(const std::filesystem::path& blob_folder, const std::optional<std::string>& mark);

// Makes the first mark before it returns.
std::jthread keep_marking(const std::filesystem::path& blob_folder, Coordinator& coordinator);

}  // namespace traygrid
