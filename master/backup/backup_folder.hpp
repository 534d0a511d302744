// A backup's folder: its marker, its lock and its database. Blobs and keys lie in it as in a data folder.
#pragma once

#include <stop_token>

#include "master/backup/drafts.hpp"

namespace traygrid {

inline constexpr const char* saved_database_name = "backup.db";

bool is_backup(const std::filesystem::path& folder);

// Makes the folder a backup's if it is new or empty, and holds it against all other commands. Throws
// bad_input if it holds something else.
DiskFile claim_backup_folder(const std::filesystem::path& folder);

// Waits while another command has the backup, and then holds it. It writes nothing.
std::optional<DiskFile> hold_backup_folder(const std::filesystem::path& folder, const std::stop_token& stop);

// Replaces the saved database, and its checksum, so that the two agree at every moment.
void save_database(const Draft& draft, const std::filesystem::path& folder);

// Why the saved database is of no use, as a phrase such as "is missing".
std::optional<std::string> find_saved_database_damage(const std::filesystem::path& folder);

// True also for a backup from before format 9, which has no checksum.
bool matches_its_checksum(const std::filesystem::path& folder);

}  // namespace traygrid
