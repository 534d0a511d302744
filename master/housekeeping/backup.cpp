#include "master/housekeeping/backup.hpp"

#include <algorithm>

#include "common/log.hpp"
#include "common/pause.hpp"
#include "master/blobs/blob_streams.hpp"
#include "master/blobs/bucket_opening.hpp"
#include "master/housekeeping/housekeeper.hpp"
#include "master/standby/shared_grid.hpp"
#include "master/store/blob_rows.hpp"
#include "master/store/copies.hpp"
#include "master/store/mastership.hpp"
#include "master/store/migrations.hpp"

namespace traygrid {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

constexpr const char* live_database = "traygrid.db";
constexpr const char* saved_database = "backup.db";
constexpr const char* marker = "BACKUP.txt";

void check_not_stopped(const std::stop_token& stop) {
  if (stop.stop_requested()) throw unavailable("stopped before the end; run the same command again");
}

DiskFile hold_off_housekeeping(const fs::path& data, const std::stop_token& stop) {
  for (;; pause(1ms, stop)) {
    check_not_stopped(stop);
    if (auto lock = try_housekeeping_lock(data)) return std::move(*lock);
  }
}

// The active master may be on another machine, so the lock is the database's.
std::optional<store::Database> hold_off_other_masters(const store::Address& address) {
  if (!address.is_postgres()) return std::nullopt;
  store::Database database(address, store::Mode::writer);
  database.begin();
  if (store::known_format(database) == 0) throw bad_input("the database holds no grid; check --database");
  store::hold_off_removals(database);
  return database;
}

fs::path draft_database(const store::Address& source, const fs::path& folder) {
  for (const char* left_over : {"draft.db-journal", "draft.db-wal", "draft.db-shm"})
    fs::remove(folder / left_over);
  const DiskFile draft(folder / "draft.db", DiskFile::Mode::create_private);
  store::copy_database(source, draft.path());
  return draft.path();
}

void put_in_place(const fs::path& draft, const fs::path& file) {
  DiskFile(draft, DiskFile::Mode::read).sync();
  fs::rename(draft, file);
  DiskFile(file.parent_path(), DiskFile::Mode::read).sync();
}

void copy_keys(const fs::path& from, const fs::path& to) {
  for (const char* name : {"ca.key", "ca.pem", "admin.invite", "worker.invite"}) {
    if (fs::exists(from / name)) save_private_file(to / name, read_file(from / name));
  }
}

// Empty if it is missing. A master may be moving it from the folder to the bucket.
std::string read_blob(const fs::path& folder, BucketBlobs* bucket, const Part& blob) {
  const fs::path file = blob_path(folder, blob.sha256);
  try {
    return read_file(file);
  } catch (const Error&) {
    if (fs::exists(file)) throw;
  }
  try {
    return bucket == nullptr ? "" : bucket->read(blob.sha256, 0, blob.size);
  } catch (const Error& error) {
    if (error.kind() != Error::Kind::not_found) throw;
    return "";
  }
}

bool copy_blob(const fs::path& from, BucketBlobs* bucket, const Part& blob, const BlobStore& to) {
  const std::string bytes = read_blob(from, bucket, blob);
  if (sha256(bytes) != blob.sha256) {
    log::warn("{} is missing or damaged, and is left out",
              blob_path(bucket == nullptr ? from : "blobs", blob.sha256).string());
    return false;
  }
  BlobWriter writer(to);
  writer.append(bytes);
  writer.finish(blob.sha256);
  return true;
}

// Those that the database names and `to` lacks.
bool copy_blobs(const fs::path& database_file, const fs::path& from, BucketBlobs* bucket, const BlobStore& to,
                const std::stop_token& stop) {
  bool whole = true;
  store::Database database(database_file, store::Database::Mode::reader);
  store::for_each_blob(database, [&](const Part& blob) {
    check_not_stopped(stop);
    std::error_code absent;
    if (fs::file_size(to.path_of(blob.sha256), absent) != blob.size)
      whole &= copy_blob(from, bucket, blob, to);
  });
  return whole;
}

std::unique_ptr<BucketBlobs> bucket_of(const fs::path& copy, const s3::Options& options,
                                       const std::stop_token& stop) {
  store::Database database(copy, store::Database::Mode::reader);
  return open_bucket_to_read(options, database, stop);
}

void remove_unnamed_blobs(const fs::path& database_file, BlobStore& blobs) {
  store::Database database(database_file, store::Database::Mode::reader);
  for (int shelf = 0; shelf < BlobStore::shelves; ++shelf) {
    for (const std::string& name : blobs.list(shelf))
      blobs.remove_unless(name, [&] { return store::blob_size(database, name, std::nullopt).has_value(); });
  }
}

}  // namespace

bool is_backup(const fs::path& folder) { return fs::exists(folder / marker); }

bool copy_blob_folder(const fs::path& database_file, const fs::path& from, const fs::path& to,
                      const std::stop_token& stop) {
  return copy_blobs(database_file, from, nullptr, BlobStore(to), stop);
}

bool back_up(const MasterSettings& settings, const fs::path& backup, const std::stop_token& stop) {
  const fs::path& data = settings.data;
  const store::Address source = database_of(settings, stop);
  if (source.is_postgres() ? !has_joined(settings) : !fs::exists(source.file))
    throw bad_input("{} is not a master's data folder; name that with --data", data.string());
  if (fs::exists(backup) && !fs::is_empty(backup) && !is_backup(backup))
    throw bad_input("{} holds something other than a backup; choose a new folder", backup.string());
  const DiskFile lock = lock_data_folder(backup, "backup");
  write_file(backup / marker, "To use this backup: traygrid-master restore THIS_FOLDER --data NEW_FOLDER\n");
  BlobStore blobs(backup / "blobs");

  const DiskFile no_removals = hold_off_housekeeping(data, stop);
  const auto none_elsewhere = hold_off_other_masters(source);
  const fs::path draft = draft_database(source, backup);
  const bool whole =
      copy_blobs(draft, settings.blob_folder, bucket_of(draft, settings.bucket, stop).get(), blobs, stop);
  copy_keys(data, backup);
  put_in_place(draft, backup / saved_database);
  remove_unnamed_blobs(backup / saved_database, blobs);
  return whole;
}

bool restore(const fs::path& backup, const MasterSettings& settings, const std::stop_token& stop) {
  const fs::path& data = settings.data;
  if (!fs::exists(backup / saved_database)) throw bad_input("{} holds no finished backup", backup.string());
  if (fs::exists(data / live_database) || fs::exists(data / "traygrid.db-wal") || is_backup(data) ||
      has_joined(settings))
    throw bad_input("{} holds a grid already; move it away, or choose another --data", data.string());
  const DiskFile lock = lock_data_folder(data, "master");

  const fs::path draft = draft_database({backup / saved_database}, data);
  const bool whole = copy_blob_folder(draft, backup / "blobs", data / "blobs", stop);
  copy_keys(backup, data);
  const auto age = fs::file_time_type::clock::now() - fs::last_write_time(backup / saved_database);
  store::revive_copy(draft, std::max(0s, std::chrono::duration_cast<std::chrono::seconds>(age)));
  put_in_place(draft, data / live_database);
  return whole;
}

}  // namespace traygrid
