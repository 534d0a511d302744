// Copies of the whole database, for backups.
#pragma once

#include "master/store/database.hpp"

namespace traygrid::store {

// Writes the database as of one moment into the SQLite file `copy`, which must be empty or absent. A master
// may be using it.
void copy_database(const Address& address, const std::filesystem::path& copy);

// Readies a copy that is `age` old for a master. Workers and users have seen numbers since it was made, so
// the next job, attempt and worker get numbers well beyond those.
void revive_copy(const std::filesystem::path& copy, std::chrono::seconds age);

}  // namespace traygrid::store
