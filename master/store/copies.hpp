// Copies of the whole database, for backups.
#pragma once

#include "master/store/database.hpp"

namespace traygrid::store {

// Writes the database as of one moment into the SQLite file `copy`, which must be empty or absent. A master
// may be using it.
void copy_database(const Address& address, const std::filesystem::path& copy);

// Readies a copy that is `age` old for a master. Workers and users have seen numbers since it was made, so
// the next job, attempt and worker get numbers well beyond those.
//
// A backup holds the blobs themselves, so the grid needs no bucket. It may take its former one back only if
// it `is_successor` of the grid that was there.
void revive_copy(const std::filesystem::path& copy, std::chrono::seconds age, bool is_successor);

}  // namespace traygrid::store
