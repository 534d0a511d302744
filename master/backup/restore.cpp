#include "master/backup/restore.hpp"

#include "common/crypto/sha256.hpp"
#include "common/log.hpp"
#include "master/backup/backup_folder.hpp"
#include "master/backup/blob_place.hpp"
#include "master/backup/keys.hpp"
#include "master/data_folder.hpp"
#include "master/standby/shared_grid.hpp"
#include "master/store/checksums.hpp"
#include "master/store/copies.hpp"
#include "master/store/inspection.hpp"
#include "master/store/migrations.hpp"

namespace traygrid {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

// A new subfolder for what a restore would otherwise destroy. It is made when it is first needed.
class Replaced {
 public:
  explicit Replaced(const fs::path& folder) {
    for (int number = 1; path_.empty() || fs::exists(path_); ++number)
      path_ = folder / fmt::format("replaced-{}", number);
  }

  void take(const fs::path& entry) const {
    if (fs::exists(entry)) fs::rename(entry, place_for(entry.filename()));
  }

  // The master is left to remove the blob's other name, so the grid's folder keeps all its blobs for now.
  void keep_blob(const fs::path& file) const {
    const fs::path place = place_for(blob_path("blobs", file.filename().string()));
    std::error_code unsupported;
    fs::create_hard_link(file, place, unsupported);
    if (unsupported) fs::rename(file, place);
  }

 private:
  fs::path place_for(const fs::path& name) const {
    if (fs::create_directory(path_)) log::info("what the backup replaces is kept in {}", path_.string());
    fs::create_directories((path_ / name).parent_path());
    return path_ / name;
  }

  fs::path path_;
};

bool has_working_sqlite_grid(const fs::path& data) {
  const fs::path file = data / database_name;
  if (!fs::exists(file) || fs::is_empty(file) || find_sqlite_mismatch(data)) return false;
  store::Database database(file, store::Mode::reader);
  return store::known_format(database) > 0 && store::has_been_used(database) &&
         !store::find_broken_structure(database);
}

// Returns whether the data folder is the one in which the backup's grid has lived.
bool require_usable_target(const fs::path& backup, const MasterSettings& settings,
                           const std::stop_token& stop) {
  const fs::path& data = settings.data;
  if (is_backup(data) || (has_joined(settings) ? settings.database.empty() : has_working_sqlite_grid(data))) {
    throw bad_input(
        "{} holds a grid already; move it away, or choose another --data{}", data.string(),
        has_joined(settings) ? ". If its database is lost, name an empty one with --database" : "");
  }
  if (!settings.database.empty()) require_empty_database(settings, stop);
  if (!has_held_grid(data)) return false;
  store::Database saved(backup / saved_database_name, store::Mode::reader);
  const auto authority = read_authority(backup);
  if (is_folder_of(data, saved) || (authority && knows_authority(data, *authority))) return true;
  if (read_stamp(data) || read_authority(data) || read_invite(data / invite_names[0])) {
    throw bad_input("{} holds what is left of another grid than the one in {}; choose another --data",
                    data.string(), backup.string());
  }
  return false;
}

bool restore_keys(const fs::path& backup, const fs::path& data, const Replaced& replaced,
                  bool is_own_folder) {
  for (const char* name : invite_names) {
    if (!read_invite(backup / name)) continue;
    const std::string invite = read_file(backup / name);
    if (fs::exists(data / name) && read_file(data / name) != invite) replaced.take(data / name);
    save_private_file(data / name, invite);
  }
  auto authority = read_authority(backup);
  const auto damage = authority ? std::nullopt : find_authority_damage(backup);
  if (!authority && is_own_folder) authority = read_authority(data);
  if (!authority || authority != read_authority(data)) {
    replaced.take(data / "ca.key");
    replaced.take(data / "ca.pem");
  }
  if (authority) save_authority(data, *authority);
  if (damage && !authority)
    log::warn("{}: the master will make a new one, and everyone needs a new invite", *damage);
  return authority || !(fs::exists(backup / "ca.key") || fs::exists(backup / "ca.pem"));
}

// A master removes the blobs that its database does not name, and a newer database may yet turn up.
void keep_newer_blobs(const fs::path& folder, store::Database& database, const Replaced& replaced) {
  for (const fs::path& file : BlobPlace(folder).files_besides(store::all_blobs(database)))
    replaced.keep_blob(file);
}

bool restore_in_sqlite(const fs::path& backup, const MasterSettings& settings, const std::stop_token& stop) {
  const fs::path& data = settings.data;
  const fs::path saved = backup / saved_database_name;
  if (!fs::exists(saved)) throw bad_input("{} holds no finished backup", backup.string());
  const auto no_changes = hold_backup_folder(backup, stop);
  if (const auto damage = find_saved_database_damage(backup))
    throw bad_input("{} {}. Nothing was changed; restore another backup", saved.string(), *damage);
  const bool is_own_folder = require_usable_target(backup, settings, stop);
  // Only then is it certain that no other master still works with the grid's bucket or shared folder.
  const bool is_successor = is_own_folder && (!has_joined(settings) || names_same_database(settings));
  const DiskFile lock = lock_data_folder(data, "master");

  bool whole = matches_its_checksum(backup);
  if (!whole) log::warn("{} is damaged: it fails its checksum, though it can be read", saved.string());
  const Draft draft(data / "restored.db");
  store::copy_database({saved}, draft.path());
  const auto age = fs::file_time_type::clock::now() - fs::last_write_time(saved);
  store::revive_copy(draft.path(), std::max(0s, std::chrono::duration_cast<std::chrono::seconds>(age)),
                     is_successor);
  whole &= copy_blobs(draft.path(), BlobPlace(backup / "blobs"), BlobPlace(data / "blobs"), stop);

  const Replaced replaced(data);
  Stamp stamp{.blob_folder = sha256(settings.blob_folder.string())};
  {
    store::Database database(draft.path(), store::Mode::reader);
    for (const store::DamagedRecord& record : store::find_damaged_records(database)) {
      log::warn("{}", record.description());
      whole = false;
    }
    stamp.position = store::position_of(database);
    keep_newer_blobs(data / "blobs", database, replaced);
    if (const auto earlier = read_stamp(data); is_successor && earlier && !has_own_blob_folder(settings) &&
                                               earlier->blob_folder == stamp.blob_folder) {
      const Replaced among_blobs(settings.blob_folder);
      keep_newer_blobs(settings.blob_folder, database, among_blobs);
      among_blobs.take(settings.blob_folder / "marks");
    }
  }
  for (const char* suffix : {"", "-wal", "-shm", "-journal"})
    replaced.take(data / (database_name + std::string(suffix)));
  replaced.take(note_of(settings));
  whole &= restore_keys(backup, data, replaced, is_own_folder);
  save_stamp(data, stamp);
  draft.put_in_place(data / database_name);
  return whole;
}

}  // namespace

bool restore(const fs::path& backup, const MasterSettings& settings, const std::stop_token& stop) {
  const bool whole = restore_in_sqlite(backup, settings, stop);
  if (settings.database.empty()) return whole;
  log::info("restored in SQLite; should the way to PostgreSQL fail now, go on with 'traygrid-master move'");
  return move_grid(settings, stop) && whole;
}

}  // namespace traygrid
