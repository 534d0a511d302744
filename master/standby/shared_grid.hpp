// How a data folder comes to belong to a grid in PostgreSQL. A note in the folder says so, and keeps a master
// from starting on it with no database, or with the wrong one.
#pragma once

#include "master/master.hpp"
#include "master/store/connection.hpp"

namespace traygrid {

std::filesystem::path note_of(const MasterSettings& settings);
bool has_joined(const MasterSettings& settings);

// Whether the note names the database that the settings do.
bool names_same_database(const MasterSettings& settings);

bool has_own_blob_folder(const MasterSettings& settings);

// Throws bad_input if the database of the settings has any table.
void require_empty_database(const MasterSettings& settings, const std::stop_token& stop);

// Throws bad_input, which names `restore`, unless the database is the one that the folder has had.
void require_folders_database(const MasterSettings& settings, const store::Address& address);

// Throws bad_input if the settings name no database and the folder's grid is in one.
store::Address database_of(const MasterSettings& settings, const std::stop_token& stop);

// Makes the grid if the database is empty, and gives the folder its certificate authority. A database that
// the folder has known before is waited for while it is away.
void join_shared_grid(const MasterSettings& settings, const std::stop_token& stop);

// Copies the folder's SQLite grid into the database, which must be empty, and its blobs into the blob folder
// if that is another. False if it had to leave out damaged blobs.
bool move_grid(const MasterSettings& settings, const std::stop_token& stop);

}  // namespace traygrid
