// What a folder says of the grid that lives in it, or of which it is a backup.
//
// A master removes the blobs that its database does not name, and a backup follows that database too. So both
// first hold the database against the folder, whose stamp tells how far the grid is known to have come.
#pragma once

#include <thread>

#include "common/protocol/invite.hpp"
#include "master/master.hpp"
#include "master/store/lineage.hpp"
#include "master/store/readers.hpp"

namespace traygrid {

inline constexpr const char* database_name = "traygrid.db";
inline constexpr const char* stamp_name = "grid.json";
inline constexpr std::array invite_names{"admin.invite", "worker.invite"};

struct Stamp {
  int format = 1;
  store::Position position;  // It may lag behind the database, but is never ahead of it.
  std::string blob_folder;   // The SHA-256 of its path.
};
BOOST_DESCRIBE_STRUCT(Stamp, (), (format, position, blob_folder))

// Nothing if it is missing or damaged.
std::optional<Stamp> read_stamp(const std::filesystem::path& folder);
void save_stamp(const std::filesystem::path& folder, const Stamp& stamp);

// Stamps the data folder at once, and then as the grid goes on.
std::jthread keep_stamping(const MasterSettings& settings, store::Readers& readers);

// Nothing if it is missing or damaged.
std::optional<Access> read_invite(const std::filesystem::path& file);

// False for a folder whose first start was cut short before it could serve.
bool has_held_grid(const std::filesystem::path& folder);

// Whether the folder's stamp or one of its invites comes from the grid in this database.
bool is_folder_of(const std::filesystem::path& folder, store::Database& database);

// Why the database cannot be the one that the folder has had, as a phrase such as "is empty".
std::optional<std::string> find_mismatch(const std::filesystem::path& folder, store::Database& database);

// The same for the folder's SQLite file, which may also be missing, cut short or unreadable.
std::optional<std::string> find_sqlite_mismatch(const std::filesystem::path& folder);

// The refusal to go on with such a database. It names the ways out.
Error lost_database(const MasterSettings& settings, std::string_view mismatch);

}  // namespace traygrid
