#pragma once

#include "master/store/database.hpp"

namespace traygrid::store {

// Applies those of schema/*.sql that the database lacks, each in a transaction of its own. `user_version`
// has the number of the last. Refuses a database that a newer Traygrid has written.
void migrate(Database& database);
// The same, but no further than `format`.
void migrate_sqlite(Database& database, std::size_t format);

// The same with schema/postgresql/*.sql, in the caller's transaction.
void migrate_postgres(Database& database);
// Until the transaction ends, for two masters may find one database empty at the same time.
void lock_schema(Database& database);

// It is 0 for an empty database. Throws bad_input if it is from a newer version.
std::size_t known_format(Database& database);
bool is_current(Database& database);

}  // namespace traygrid::store
