#include "master/data_folder.hpp"

#include <algorithm>
#include <fstream>

#include "common/crypto/sha256.hpp"
#include "common/os/disk.hpp"
#include "common/pause.hpp"
#include "master/store/inspection.hpp"
#include "master/store/migrations.hpp"
#include "master/store/postgres/login.hpp"

namespace traygrid {
namespace {

namespace fs = std::filesystem;

constexpr std::chrono::milliseconds stamping_interval{250};
constexpr std::string_view is_older = "is older than the folder, as an earlier copy would be";

// Within one start a stamp only grows, so it is written over in place. That costs the disk no flush.
void update_stamp(const fs::path& folder, const Stamp& stamp) {
  std::fstream file(folder / stamp_name, std::ios::in | std::ios::out | std::ios::binary);
  if (!(file << to_json(stamp) << '\n' << std::flush)) save_stamp(folder, stamp);
}

bool has_invites(const fs::path& folder) {
  return std::ranges::any_of(invite_names,
                             [&](const char* name) { return read_invite(folder / name).has_value(); });
}

bool has_a_blob(const fs::path& folder) {
  std::error_code absent;
  return std::ranges::any_of(
      fs::recursive_directory_iterator(folder / "blobs", absent), [](const fs::directory_entry& file) {
        const std::string name = file.path().filename().string();
        return is_sha256(name) && file.is_regular_file() && sha256(read_file(file)) == name;
      });
}

std::optional<std::string> if_grid_is_lost(const fs::path& folder, std::string_view how) {
  if (!has_held_grid(folder)) return std::nullopt;
  return fmt::format("{}, but a grid has lived in the folder", how);
}

}  // namespace

std::optional<Stamp> read_stamp(const fs::path& folder) {
  try {
    return from_json<Stamp>(read_file(folder / stamp_name));
  } catch (const Error&) {
    return std::nullopt;
  }
}

void save_stamp(const fs::path& folder, const Stamp& stamp) {
  save_private_file(folder / stamp_name, to_json(stamp) + '\n');
}

std::jthread keep_stamping(const MasterSettings& settings, store::Readers& readers) {
  auto renew = [&settings, &readers, last = std::optional<store::Position>()]() mutable {
    try {
      const Stamp stamp{.position = readers.ask(store::position_of),
                        .blob_folder = sha256(settings.blob_folder.string())};
      if (stamp.position == last) return;
      last ? update_stamp(settings.data, stamp) : save_stamp(settings.data, stamp);
      last = stamp.position;
    } catch (const Error&) {
      last.reset();  // The database is away or the disk is full. The stamp lags meanwhile, which is safe.
    }
  };
  renew();
  return std::jthread([renew](const std::stop_token& stop) mutable {
    do {
      pause(stamping_interval, stop);
      renew();
    } while (!stop.stop_requested());
  });
}

std::optional<Access> read_invite(const fs::path& file) {
  try {
    return parse_invite(read_file(file));
  } catch (const Error&) {
    return std::nullopt;
  }
}

bool has_held_grid(const fs::path& folder) {
  return fs::exists(folder / stamp_name) || has_invites(folder) || has_a_blob(folder);
}

bool is_folder_of(const fs::path& folder, store::Database& database) {
  const auto stamp = read_stamp(folder);
  if (stamp && !stamp->position.grid.empty() && stamp->position.grid == store::position_of(database).grid)
    return true;
  return std::ranges::any_of(invite_names, [&](const char* name) {
    const auto invite = read_invite(folder / name);
    return invite && store::has_token(database, invite->token);
  });
}

std::optional<std::string> find_mismatch(const fs::path& folder, store::Database& database) {
  const auto stamp = read_stamp(folder);  // It is read first, for a master may be adding to both.
  if (store::known_format(database) == 0 || !store::has_been_used(database))
    return if_grid_is_lost(folder, "holds no grid");
  if (stamp && store::has_reached(database, stamp->position)) return std::nullopt;
  if (is_folder_of(folder, database)) return stamp ? std::optional(std::string(is_older)) : std::nullopt;
  // Without a stamp, as before format 9, only the invites can tell, and they may have been revoked.
  if (!stamp && (!has_invites(folder) || store::has_revoked_anything(database))) return std::nullopt;
  return "holds another grid than the one that has lived in the folder";
}

std::optional<std::string> find_sqlite_mismatch(const fs::path& folder) {
  const fs::path file = folder / database_name;
  if (!fs::exists(file)) return if_grid_is_lost(folder, "is missing");
  // SQLite would delete the write-ahead log of an empty file, though it may be all that is left.
  if (fs::is_empty(file)) return if_grid_is_lost(folder, "is empty");
  const bool is_suspect = store::looks_cut_short(file);
  try {
    store::Database database(file, store::Mode::reader);
    if (is_suspect && store::find_broken_structure(database)) return "is cut short or damaged";
    return find_mismatch(folder, database);
  } catch (const store::Failure& failure) {
    return fmt::format("cannot be read ({})", failure.what());
  }
}

Error lost_database(const MasterSettings& settings, std::string_view mismatch) {
  const bool is_sqlite = settings.database.empty();
  return bad_input(
      "{} {}. Nothing was changed. Put the right database back, or use 'traygrid-master restore BACKUP "
      "--data "
      "{}{}', which keeps the blobs. {}",
      is_sqlite ? (settings.data / database_name).string() : store::postgres::describe(settings.database),
      mismatch, settings.data.string(), is_sqlite ? "" : " --database URL",
      mismatch == is_older ? fmt::format("To give up all that is newer, delete {}", stamp_name)
                           : "For a new grid, choose another --data");
}

}  // namespace traygrid
