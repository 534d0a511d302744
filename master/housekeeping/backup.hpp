// Backups of a master's data folder: its database, blobs, keys and first invites.
#pragma once

#include <filesystem>
#include <stop_token>

#include "master/master.hpp"

namespace traygrid {

bool is_backup(const std::filesystem::path& folder);

// These return false if they had to leave out damaged blobs, which they name in the log.

// A master may be serving. An earlier backup in `backup` is brought up to date, and stays whole if that
// fails.
bool back_up(const MasterSettings& settings, const std::filesystem::path& backup,
             const std::stop_token& stop);

// Makes a grid in SQLite, in a data folder that has none.
bool restore(const std::filesystem::path& backup, const MasterSettings& settings,
             const std::stop_token& stop);

// Those that an SQLite database names.
bool copy_blob_folder(const std::filesystem::path& database_file, const std::filesystem::path& from,
                      const std::filesystem::path& to, const std::stop_token& stop);

}  // namespace traygrid
