#include "master/backup/blob_place.hpp"

#include "common/crypto/random.hpp"
#include "common/crypto/sha256.hpp"
#include "common/log.hpp"
#include "master/backup/drafts.hpp"
#include "master/store/inspection.hpp"

namespace traygrid {
namespace {

namespace fs = std::filesystem;

BlobPlace::Reading verified(const Part& blob, std::string bytes) {
  if (sha256(bytes) != blob.sha256) return {.damage = "is damaged"};
  return {.bytes = std::move(bytes)};
}

void make_folder(const fs::path& folder) {
  if (fs::exists(folder)) return;
  make_folder(folder.parent_path());
  fs::create_directory(folder);
  DiskFile(folder.parent_path(), DiskFile::Mode::read).sync();
}

}  // namespace

BlobPlace::Reading BlobPlace::read(const Part& blob) const {
  const fs::path file = blob_path(folder_, blob.sha256);
  try {
    return verified(blob, read_file(file, blob.size));
  } catch (const Error& error) {
    if (fs::exists(file)) return {.damage = fmt::format("is damaged ({})", error.what())};
  }
  try {
    if (bucket_) return verified(blob, bucket_->read(blob.sha256, 0, blob.size));
  } catch (const Error& error) {
    if (error.kind() != Error::Kind::not_found) throw;
  }
  return {.damage = missing};
}

void BlobPlace::put(const Part& blob, const std::string& bytes) const {
  const fs::path file = blob_path(folder_, blob.sha256);
  if (bucket_) {
    bucket_->write({&blob, 1}, {&bytes, 1});
    fs::remove(file);  // A copy on the disk would be read first.
    return;
  }
  make_folder(file.parent_path());
  make_folder(folder_ / "drafts");
  const Draft draft(folder_ / "drafts" / random_token());
  write_file(draft.path(), bytes);
  draft.put_in_place(file);
}

std::vector<fs::path> BlobPlace::files_besides(const std::vector<Part>& blobs) const {
  std::set<std::string_view> names;
  for (const Part& blob : blobs) names.insert(blob.sha256);
  std::vector<fs::path> files;
  std::error_code absent;
  for (const fs::directory_entry& file : fs::recursive_directory_iterator(folder_, absent)) {
    const std::string name = file.path().filename().string();
    if (is_sha256(name) && !names.contains(name) && file.path() == blob_path(folder_, name))
      files.push_back(file.path());
  }
  return files;
}

std::string BlobPlace::name_of(const Part& blob) const {
  return bucket_ ? fmt::format("the bucket's blob {}", blob.sha256)
                 : blob_path(folder_, blob.sha256).string();
}

void require_not_stopped(const std::stop_token& stop) {
  if (stop.stop_requested()) throw unavailable("stopped before the end; run the same command again");
}

bool copy_blobs(const fs::path& database_file, const BlobPlace& from, const BlobPlace& to,
                const std::stop_token& stop) {
  bool whole = true;
  store::Database database(database_file, store::Mode::reader);
  for (const Part& blob : store::all_blobs(database)) {
    require_not_stopped(stop);
    if (!to.read(blob).damage) continue;
    const BlobPlace::Reading original = from.read(blob);
    if (original.damage) {
      log::warn("{} {}, and is left out. It is needed by {}", from.name_of(blob), *original.damage,
                store::users_of_blob(database, blob.sha256));
      whole = false;
    } else {
      to.put(blob, original.bytes);
    }
  }
  return whole;
}

}  // namespace traygrid
