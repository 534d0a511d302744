// Questions for those who look for damage. Each reads much, or all, of the database.
#pragma once

#include "common/protocol/file.hpp"
#include "master/store/database.hpp"

namespace traygrid::store {

// The first thing that is wrong with the tables and indexes themselves, in the engine's words.
std::optional<std::string> find_broken_structure(Database& database);

// Whether an SQLite file is shorter than its own header says. So it also is after a crash in a checkpoint.
bool looks_cut_short(const std::filesystem::path& file);

// But not those that were lost, and whose results have been dropped to be computed again.
std::vector<Part> all_blobs(Database& database);

// Who needs the blob, as a phrase such as "job 3, job 4".
std::string users_of_blob(Database& database, const std::string& sha256);

}  // namespace traygrid::store
