#include "master/standby/shared_grid.hpp"

#include "common/log.hpp"
#include "common/os/disk.hpp"
#include "common/pause.hpp"
#include "master/backup/backup_folder.hpp"
#include "master/backup/blob_place.hpp"
#include "master/data_folder.hpp"
#include "master/standby/blob_marks.hpp"
#include "master/store/audit.hpp"
#include "master/store/mastership.hpp"
#include "master/store/migrations.hpp"
#include "master/store/postgres/login.hpp"
#include "master/store/transfer.hpp"
#include "master/tls/certificates.hpp"

namespace traygrid {
namespace {

namespace fs = std::filesystem;
using store::postgres::describe;

constexpr std::string_view on_its_way = "is being moved to";
constexpr std::string_view arrived = "lives in";

fs::path sqlite_file_of(const MasterSettings& settings) { return settings.data / database_name; }

void write_note(const MasterSettings& settings, std::string_view state) {
  const std::string note = fmt::format("This folder's grid {} {}\n", state, describe(settings.database));
  if (!has_joined(settings) || read_file(note_of(settings)) != note)
    save_private_file(note_of(settings), note);
}

Error refusal_by_note(const MasterSettings& settings, std::string_view advice) {
  const std::string note = read_file(note_of(settings));
  return bad_input("{} says: \"{}\". {}", note_of(settings).string(), note.substr(0, note.find('\n')),
                   advice);
}

void require_empty(store::Database& database, const MasterSettings& settings) {
  if (!store::is_empty(database))
    throw bad_input("{} is not empty: make a new database for the grid", describe(settings.database));
}

// A master removes the blobs that its database does not name.
void require_nobodys_blobs(const MasterSettings& settings) {
  require_blob_mark(settings.blob_folder, std::nullopt);
  const fs::path above = settings.blob_folder / "..";
  if (has_own_blob_folder(settings) || !(fs::exists(above / database_name) || is_backup(above))) return;
  throw bad_input(
      "{} holds the blobs of another grid or a backup: choose another --blobs, or bring that grid over with "
      "'traygrid-master move'",
      settings.blob_folder.string());
}

void share_authority(store::Database& database, const MasterSettings& settings) {
  const fs::path file = settings.data / "ca.key";
  const std::string own = fs::exists(file) ? read_file(file) : new_authority();
  const bool is_sound = certificate_of_authority(own).has_value();
  const auto shared = is_sound ? store::share_authority(database, own) : store::find_authority(database);
  if (!shared || shared == own) return fs::exists(file) ? void() : save_private_file(file, own);
  if (!certificate_of_authority(*shared)) {
    throw bad_input(
        "the certificate authority in {} is damaged: run UPDATE authority SET pem = NULL, and start a master "
        "that has ca.key",
        describe(settings.database));
  }
  if (!is_sound) log::warn("{} was damaged, and has been mended from the database", file.string());
  if (!is_sound || !fs::exists(file)) return save_private_file(file, *shared);
  throw bad_input(
      "{} has the keys of another grid than the one in {}: check --database, or choose another --data",
      settings.data.string(), describe(settings.database));
}

void join(const MasterSettings& settings, const store::Address& address) {
  store::Database database(address, store::Mode::writer);
  database.begin();
  store::lock_schema(database);
  const bool is_new = store::known_format(database) == 0;
  if (is_new && has_joined(settings)) {
    throw refusal_by_note(settings, describe(address.url) +
                                        " holds no grid: check --database, finish the move, or use "
                                        "'traygrid-master restore BACKUP' with this --data and --database");
  }
  require_folders_database(settings, address);
  if (is_new) {
    require_empty(database, settings);
    require_nobodys_blobs(settings);
    store::migrate_postgres(database);
    store::exchange_blob_mark(database, add_blob_mark(settings.blob_folder));
  }
  database.commit();
  if (settings.certificate.empty() || store::find_authority(database)) share_authority(database, settings);
  write_note(settings, arrived);
}

bool bring_blobs(const MasterSettings& settings, bool is_repeat, const std::stop_token& stop) {
  if (has_own_blob_folder(settings)) return true;
  if (!is_repeat) require_nobodys_blobs(settings);
  return copy_blobs(sqlite_file_of(settings), BlobPlace(settings.data / "blobs"),
                    BlobPlace(settings.blob_folder), stop);
}

}  // namespace

fs::path note_of(const MasterSettings& settings) { return settings.data / "DATABASE.txt"; }

bool has_joined(const MasterSettings& settings) { return fs::exists(note_of(settings)); }

bool names_same_database(const MasterSettings& settings) {
  return read_file(note_of(settings)).ends_with(fmt::format(" {}\n", describe(settings.database)));
}

bool has_own_blob_folder(const MasterSettings& settings) {
  return fs::weakly_canonical(settings.blob_folder / "marks") ==
         fs::weakly_canonical(settings.data / "blobs/marks");
}

void require_empty_database(const MasterSettings& settings, const std::stop_token& stop) {
  store::Database database(database_of(settings, stop), store::Mode::reader);
  require_empty(database, settings);
}

void require_folders_database(const MasterSettings& settings, const store::Address& address) {
  const auto mismatch = [&] {
    if (!address.is_postgres()) return find_sqlite_mismatch(settings.data);
    store::Database database(address, store::Mode::reader);
    return find_mismatch(settings.data, database);
  }();
  if (mismatch) throw lost_database(settings, *mismatch);
}

store::Address database_of(const MasterSettings& settings, const std::stop_token& stop) {
  if (!settings.database.empty()) return {.url = settings.database, .stop = stop};
  if (has_joined(settings))
    throw refusal_by_note(settings, "Name that with --database; any traygrid.db here is out of date");
  return {sqlite_file_of(settings)};
}

void join_shared_grid(const MasterSettings& settings, const std::stop_token& stop) {
  const bool is_known = has_joined(settings);
  if (!is_known && fs::exists(sqlite_file_of(settings))) {
    throw bad_input(
        "{} holds a grid in SQLite: bring it over with 'traygrid-master move', or choose another --data",
        settings.data.string());
  }
  const store::Address address = database_of(settings, stop);
  for (std::string last_complaint; !stop.stop_requested(); pause(std::chrono::seconds(1), stop)) {
    const bool is_awaited = is_known && !store::postgres::is_up(address);
    try {
      return join(settings, address);
    } catch (const store::Failure& failure) {
      if (!is_awaited || dynamic_cast<const store::postgres::Unverified*>(&failure) != nullptr)
        throw bad_input("{}. Check --database {}", failure.what(), describe(address.url));
      if (std::exchange(last_complaint, failure.what()) != failure.what())
        log::warn("{}; waiting", failure.what());
    }
  }
}

// The note comes before the commit, so that at no moment could masters start on both copies.
bool move_grid(const MasterSettings& settings, const std::stop_token& stop) {
  if (settings.database.empty()) throw bad_input("name the database to move to, with --database");
  if (!fs::exists(sqlite_file_of(settings)))
    throw bad_input("{} holds no grid in SQLite; name the master's folder with --data",
                    settings.data.string());
  const DiskFile lock = lock_data_folder(settings.data, "master");
  const bool is_repeat = has_joined(settings);
  if (is_repeat && read_file(note_of(settings)).find(on_its_way) == std::string::npos)
    throw refusal_by_note(settings, "It has been moved already, and traygrid.db is out of date");
  if (const auto mismatch = find_sqlite_mismatch(settings.data))
    throw lost_database({.data = settings.data}, *mismatch);

  store::Database database(database_of(settings, stop), store::Mode::writer);
  database.begin();
  store::lock_schema(database);
  require_empty(database, settings);
  const bool whole = bring_blobs(settings, is_repeat, stop);
  const std::int64_t rows = store::import_grid(sqlite_file_of(settings), database);
  if (const fs::path key = settings.data / "ca.key"; fs::exists(key))
    store::share_authority(database, read_file(key));
  store::audit(database, {store::master_actor, "move", "grid", "from SQLite to PostgreSQL"});
  write_note(settings, on_its_way);
  store::exchange_blob_mark(database, add_blob_mark(settings.blob_folder));
  database.commit();
  write_note(settings, arrived);
  fmt::print("Moved and verified {} rows. From now on, start the master with --database {}\n", rows,
             describe(settings.database));
  return whole;
}

}  // namespace traygrid
