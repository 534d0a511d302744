// Backups of a master's data folder: its database, blobs, keys and first invites.
#pragma once

#include <filesystem>
#include <stop_token>

#include "master/blobs/s3/settings.hpp"

namespace traygrid {

bool is_backup(const std::filesystem::path& folder);

// Both return false if they had to leave out damaged blobs, which they name in the log.

// A master may be serving from `data`. An earlier backup in `backup` is brought up to date, and stays whole
// if that fails.
bool back_up(const std::filesystem::path& data, const s3::Options& bucket,
             const std::filesystem::path& backup, const std::stop_token& stop);

// `data` must hold no database.
bool restore(const std::filesystem::path& backup, const std::filesystem::path& data,
             const std::stop_token& stop);

}  // namespace traygrid
