#include "master/backup/check.hpp"

#include "common/text/printable.hpp"
#include "common/text/quantities.hpp"
#include "master/backup/backup_folder.hpp"
#include "master/backup/blob_place.hpp"
#include "master/backup/keys.hpp"
#include "master/blobs/bucket_opening.hpp"
#include "master/data_folder.hpp"
#include "master/standby/shared_grid.hpp"
#include "master/store/blob_rows.hpp"
#include "master/store/checksums.hpp"
#include "master/store/inspection.hpp"
#include "master/store/migrations.hpp"

namespace traygrid {
namespace {

namespace fs = std::filesystem;

class Checker {
 public:
  Checker(const MasterSettings& settings, std::optional<fs::path> mend_from, std::stop_token stop)
      : settings_(settings), mend_from_(std::move(mend_from)), stop_(std::move(stop)) {}

  void check_backup() {
    const fs::path file = settings_.data / saved_database_name;
    const auto no_changes = hold_backup_folder(settings_.data, stop_);
    if (const auto damage = find_saved_database_damage(settings_.data))
      return report(file.string() + ' ' + *damage);
    if (!matches_its_checksum(settings_.data)) report(file.string() + " is damaged: it fails its checksum");
    store::Database database(file, store::Mode::reader);
    check_records(database);
    check_blobs(database, BlobPlace(settings_.data / "blobs"));
  }

  void check_grid() {
    const store::Address address = database_of(settings_, stop_);
    if (!has_joined(settings_) && !fs::exists(settings_.data / database_name) &&
        !has_held_grid(settings_.data))
      throw bad_input("{} is neither a master's data folder nor a backup", settings_.data.string());
    if (const auto mismatch = address.is_postgres() ? std::nullopt : find_sqlite_mismatch(settings_.data))
      return report(lost_database(settings_, *mismatch).what());
    store::Database database(address, store::Mode::reader);
    const auto mismatch = store::known_format(database) == 0 ? std::optional<std::string>("holds no grid")
                                                             : find_mismatch(settings_.data, database);
    if (mismatch) return report(lost_database(settings_, *mismatch).what());
    const auto damage = store::find_broken_structure(database);
    if (damage) report(lost_database(settings_, fmt::format("is damaged ({})", *damage)).what());
    try {
      check_blobs(database,
                  BlobPlace(settings_.blob_folder, open_bucket_to_read(settings_.bucket, database, stop_)));
      check_records(database);
    } catch (const store::Failure&) {
      if (!damage) throw;
    }
  }

  void check_authority() {
    if (const auto damage = find_authority_damage(settings_.data))
      report(*damage, mend_from_ && mend_authority(settings_.data, *mend_from_));
  }

  bool sum_up() const {
    const std::string mended = mended_ > 0 ? fmt::format(", {} mended", mended_) : "";
    fmt::print("{} {}: {} checked ({}), {} found{}.\n", printable(settings_.data.string()),
               mended_ == found_ ? "is sound" : "is damaged", counted(blobs_, "blob"), format_size(bytes_),
               counted(found_, "fault"), mended);
    return mended_ == found_;
  }

 private:
  void report(const std::string& damage, bool is_mended = false) {
    ++found_;
    if (is_mended) ++mended_;
    fmt::print("{}{}\n", printable(damage), is_mended ? ". It has been mended" : "");
    std::fflush(stdout);
  }

  void check_records(store::Database& database) {
    if (!store::is_current(database)) return;  // Earlier formats have no checksums.
    for (const store::DamagedRecord& record : store::find_damaged_records(database))
      report(record.description());
  }

  void check_blobs(store::Database& database, const BlobPlace& place) {
    for (const Part& blob : store::all_blobs(database)) {
      require_not_stopped(stop_);
      ++blobs_;
      bytes_ += blob.size;
      const auto damage = place.read(blob).damage;
      // A serving master may have removed the blob since, but it removes the row first.
      if (!damage || !store::blob_size(database, blob.sha256, std::nullopt)) continue;
      report(fmt::format("{} {}. It is needed by {}", place.name_of(blob), *damage,
                         store::users_of_blob(database, blob.sha256)),
             mend(blob, place));
    }
  }

  bool mend(const Part& blob, const BlobPlace& place) const {
    if (!mend_from_) return false;
    const BlobPlace::Reading copy = BlobPlace(*mend_from_ / "blobs").read(blob);
    if (!copy.damage) place.put(blob, copy.bytes);
    return !copy.damage;
  }

  const MasterSettings& settings_;
  std::optional<fs::path> mend_from_;
  std::stop_token stop_;
  std::int64_t blobs_ = 0;
  std::uint64_t bytes_ = 0;
  std::int64_t found_ = 0;
  std::int64_t mended_ = 0;
};

}  // namespace

bool check(const MasterSettings& settings, const std::optional<fs::path>& mend_from,
           const std::stop_token& stop) {
  if (mend_from && !fs::exists(*mend_from / "blobs"))
    throw bad_input("--mend-from: {} is neither a backup nor a data folder", mend_from->string());
  Checker checker(settings, mend_from, stop);
  is_backup(settings.data) ? checker.check_backup() : checker.check_grid();
  checker.check_authority();
  return checker.sum_up();
}

}  // namespace traygrid
