#include "master/backup/backup_folder.hpp"

#include <algorithm>

#include "common/pause.hpp"
#include "master/backup/blob_place.hpp"
#include "master/store/inspection.hpp"
#include "master/store/migrations.hpp"

namespace traygrid {
namespace {

namespace fs = std::filesystem;

constexpr const char* marker_name = "BACKUP.txt";
constexpr std::string_view marker_text =
    "To use this backup: traygrid-master restore THIS_FOLDER --data NEW_FOLDER\n";
constexpr const char* checksum_name = "backup.db.sha256";

std::string read_if_there(const fs::path& file) { return fs::exists(file) ? read_file(file) : ""; }

// A first backup that was cut short may have left its lock, and a part of its marker.
bool may_hold_backup(const fs::path& folder) {
  if (!fs::exists(folder)) return true;
  if (!fs::is_directory(folder)) return false;
  const std::string marker = read_if_there(folder / marker_name);
  if (marker == marker_text) return true;
  if (fs::exists(folder / "lock") && fs::exists(folder / saved_database_name)) return true;
  return marker_text.starts_with(marker) &&
         std::ranges::all_of(fs::directory_iterator(folder), [](const fs::directory_entry& entry) {
           return entry.path().filename() == marker_name ||
                  (entry.path().filename() == "lock" && fs::is_empty(entry));
         });
}

std::string checksum_line(const fs::path& path) {
  return fmt::format("{}  {}\n", sha256_of_file(path), saved_database_name);
}

}  // namespace

bool is_backup(const fs::path& folder) { return fs::exists(folder / marker_name); }

DiskFile claim_backup_folder(const fs::path& folder) {
  if (!may_hold_backup(folder))
    throw bad_input("{} holds something other than a backup; choose a new folder", folder.string());
  if (fs::create_directories(folder)) fs::permissions(folder, fs::perms::owner_all);
  DiskFile lock(folder / "lock", DiskFile::Mode::create_private);
  if (!lock.try_lock()) {
    throw conflict("another backup, restore or check is using {}: wait for its end", folder.string());
  }
  if (read_if_there(folder / marker_name) != marker_text) write_file(folder / marker_name, marker_text);
  return lock;
}

std::optional<DiskFile> hold_backup_folder(const fs::path& folder, const std::stop_token& stop) {
  if (!fs::exists(folder / "lock")) return std::nullopt;
  DiskFile lock(folder / "lock", DiskFile::Mode::read);
  for (; !lock.try_lock(); pause(std::chrono::milliseconds(100), stop)) require_not_stopped(stop);
  return lock;
}

void save_database(const Draft& draft, const fs::path& folder) {
  const std::string line = checksum_line(draft.path());
  const fs::path checksum = folder / checksum_name;
  if (fs::exists(checksum)) save_private_file(checksum, read_file(checksum) + line);
  draft.put_in_place(folder / saved_database_name);
  save_private_file(checksum, line);
}

std::optional<std::string> find_saved_database_damage(const fs::path& folder) {
  const fs::path file = folder / saved_database_name;
  if (!fs::exists(file)) return "is missing";
  try {
    store::Database database(file, store::Mode::reader);
    if (store::known_format(database) == 0) return "holds no grid";
    const auto damage = store::find_broken_structure(database);
    return damage ? std::optional(fmt::format("is damaged ({})", *damage)) : std::nullopt;
  } catch (const store::Failure& failure) {
    return fmt::format("is damaged ({})", failure.what());
  }
}

bool matches_its_checksum(const fs::path& folder) {
  return !fs::exists(folder / checksum_name) ||
         read_file(folder / checksum_name).find(checksum_line(folder / saved_database_name)) !=
             std::string::npos;
}

}  // namespace traygrid
