#pragma once

#include "master/store/database.hpp"

namespace traygrid::store {

// Applies those of schema/*.sql that the database lacks, each in a transaction of its own. `user_version`
// counts them. Refuses a database that a newer Traygrid has written.
void migrate(Database& database);

}  // namespace traygrid::store
