#include "master/backup/backup.hpp"

#include <algorithm>

#include "common/crypto/pin.hpp"
#include "common/log.hpp"
#include "common/pause.hpp"
#include "master/backup/backup_folder.hpp"
#include "master/backup/blob_place.hpp"
#include "master/backup/keys.hpp"
#include "master/blobs/bucket_opening.hpp"
#include "master/data_folder.hpp"
#include "master/housekeeping/housekeeper.hpp"
#include "master/standby/shared_grid.hpp"
#include "master/store/checksums.hpp"
#include "master/store/copies.hpp"
#include "master/store/inspection.hpp"
#include "master/store/mastership.hpp"
#include "master/store/migrations.hpp"

namespace traygrid {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

void require_sound_source(const MasterSettings& settings, const store::Address& source) {
  if (source.is_postgres() ? !has_joined(settings)
                           : !fs::exists(source.file) && !has_held_grid(settings.data))
    throw bad_input("{} is not a master's data folder; name that with --data", settings.data.string());
  require_folders_database(settings, source);
  store::Database database(source, store::Mode::reader);
  if (store::known_format(database) == 0) throw bad_input("the database holds no grid to back up");
  // A copy of PostgreSQL's tables is read back anyway, while SQLite may copy damage unnoticed.
  if (const auto damage = source.is_postgres() ? std::nullopt : store::find_broken_structure(database))
    throw lost_database(settings, fmt::format("is damaged ({})", *damage));
}

DiskFile hold_off_housekeeping(const fs::path& data, const std::stop_token& stop) {
  for (;; pause(1ms, stop)) {
    require_not_stopped(stop);
    if (auto lock = try_housekeeping_lock(data)) return std::move(*lock);
  }
}

// The active master may be on another machine, so the lock is the database's.
std::optional<store::Database> hold_off_other_masters(const store::Address& address) {
  if (!address.is_postgres()) return std::nullopt;
  store::Database database(address, store::Mode::writer);
  database.begin();
  store::hold_off_removals(database);
  return database;
}

// `earlier` is the backup's database, if that is sound. Otherwise the other files must tell whose it is.
void require_successor(store::Database& copy, std::optional<store::Database>& earlier, const fs::path& data,
                       const fs::path& backup) {
  const auto stamp = read_stamp(backup);
  const auto is_same_grid = [&] {
    if (earlier) return store::hold_same_grid(*earlier, copy);
    const auto authority = read_authority(backup);
    if (!stamp && authority) return knows_authority(data, *authority);
    return is_folder_of(backup, copy) || (!stamp && !fs::exists(backup / saved_database_name));
  };
  if (!is_same_grid()) {
    throw bad_input(
        "{} is the backup of another grid than the one in {}, and is left as it is. Choose a new folder or, "
        "if that grid is the one that you want back, use 'traygrid-master restore'",
        backup.string(), data.string());
  }
  if (earlier ? !store::has_reached(copy, store::position_of(*earlier))
              : stamp && !store::has_reached(copy, stamp->position)) {
    throw bad_input(
        "{} holds work that the grid in {} lacks, which must have gone back to an older copy. The backup is "
        "left as it is: choose a new folder, or use 'traygrid-master restore'",
        backup.string(), data.string());
  }
}

bool has_all_this_damage(store::Database& earlier, const std::vector<store::DamagedRecord>& records) {
  return std::ranges::all_of(records, [&](const store::DamagedRecord& record) {
    return store::is_current(earlier) && store::is_still_damaged(earlier, record);
  });
}

// Leaves a sound copy on both sides, if either has one.
bool exchange_blob(const Part& blob, const BlobPlace& grid, const BlobPlace& backup, store::Database& copy) {
  const BlobPlace::Reading original = grid.read(blob);
  const BlobPlace::Reading saved = backup.read(blob);
  if (!original.damage) {
    if (!saved.damage) return true;
    if (saved.damage != BlobPlace::missing)
      log::warn("{} {}, and is copied again", backup.name_of(blob), *saved.damage);
    backup.put(blob, original.bytes);
    return true;
  }
  std::string outcome = saved.damage ? "is left out" : "is kept in the backup";
  bool is_mended = false;
  try {
    if (!saved.damage && grid.exists()) {
      grid.put(blob, saved.bytes);
      is_mended = true;
      outcome = "has been mended from the backup";
    }
  } catch (const std::runtime_error& error) {
    outcome += fmt::format(", but cannot be mended ({})", error.what());
  }
  log::warn("{} {}, and {}. It is needed by {}", grid.name_of(blob), *original.damage, outcome,
            store::users_of_blob(copy, blob.sha256));
  return is_mended;
}

// An authority that the grid no longer has is kept, for it may have been lost rather than given up.
bool exchange_keys(const fs::path& data, const fs::path& backup) {
  constexpr std::size_t pin_digits = 8;
  const auto damage = find_authority_damage(data);
  const bool whole = !damage || mend_authority(data, backup);
  if (damage) log::warn("{}, and {}", *damage, whole ? "has been mended" : "is left out");
  if (const auto authority = read_authority(data)) {
    if (const auto earlier = read_authority(backup); earlier && pin_of(*earlier) != pin_of(*authority)) {
      const fs::path kept = backup / ("ca.key.replaced-" + pin_of(*earlier).substr(0, pin_digits));
      save_private_file(kept, *earlier);
      log::warn("the grid has a new certificate authority; the earlier one is kept as {}", kept.string());
    }
    if (authority != read_authority(backup) || find_authority_damage(backup))
      save_authority(backup, *authority);
  }
  for (const char* name : invite_names) {
    if (read_invite(data / name)) save_private_file(backup / name, read_file(data / name));
  }
  return whole;
}

}  // namespace

bool back_up(const MasterSettings& settings, const fs::path& backup, const std::stop_token& stop) {
  const store::Address source = database_of(settings, stop);
  require_sound_source(settings, source);
  const DiskFile lock = claim_backup_folder(backup);
  const DiskFile no_removals = hold_off_housekeeping(settings.data, stop);
  const auto none_elsewhere = hold_off_other_masters(source);
  const Draft draft(backup / "draft.db");
  store::copy_database(source, draft.path());
  store::Database copy(draft.path(), store::Mode::reader);

  std::optional<store::Database> earlier;
  if (!find_saved_database_damage(backup) && matches_its_checksum(backup))
    earlier.emplace(backup / saved_database_name, store::Mode::reader);
  require_successor(copy, earlier, settings.data, backup);
  std::vector<store::DamagedRecord> records;
  if (store::is_current(copy)) records = store::find_damaged_records(copy);
  for (const store::DamagedRecord& record : records) log::warn("{}", record.description());
  if (!records.empty() && earlier && !has_all_this_damage(*earlier, records)) {
    log::warn(
        "{} does not have this damage, and is left as it is. Repeat the backup once the master has "
        "computed those results again, or those jobs are deleted",
        backup.string());
    return false;
  }

  bool whole = records.empty();
  const BlobPlace grid(settings.blob_folder, open_bucket_to_read(settings.bucket, copy, stop));
  const BlobPlace saved(backup / "blobs");
  empty_folder(backup / "blobs/drafts");
  const std::vector<Part> blobs = store::all_blobs(copy);
  for (const Part& blob : blobs) {
    require_not_stopped(stop);
    whole &= exchange_blob(blob, grid, saved, copy);
  }
  whole &= exchange_keys(settings.data, backup);
  const Stamp stamp{.position = store::position_of(copy)};
  save_database(draft, backup);
  save_stamp(backup, stamp);
  for (const fs::path& file : saved.files_besides(blobs)) fs::remove(file);
  return whole;
}

}  // namespace traygrid
