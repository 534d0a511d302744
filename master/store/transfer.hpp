// Carries a whole grid between SQLite and PostgreSQL. The copy is read back and held against the original.
#pragma once

#include "master/store/database.hpp"

namespace traygrid::store {

// Whether PostgreSQL's current schema has no table at all.
bool is_empty(Database& postgres);

// Into an empty database, in the caller's transaction. Returns the number of rows.
std::int64_t import_grid(const std::filesystem::path& file, Database& postgres);

// As of one moment, into a file that is empty or absent. A master may be using the database.
void export_grid(Database& postgres, const std::filesystem::path& file);

}  // namespace traygrid::store
