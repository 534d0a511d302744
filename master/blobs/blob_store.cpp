#include "master/blobs/blob_store.hpp"

#include <algorithm>

#include "common/crypto/random.hpp"
#include "common/crypto/sha256.hpp"
#include "common/log.hpp"
#include "common/os/disk.hpp"
#include "master/blobs/bucket_blobs.hpp"

namespace traygrid {
namespace {

namespace fs = std::filesystem;

constexpr std::uint64_t max_reserve_bytes = 256 << 20;
constexpr int disk_per_reserve = 20;
constexpr std::uint64_t hashed_piece_bytes = 4 << 20;

std::string shelf_name(int shelf) { return fmt::format("{:02x}", shelf); }

// Nothing if the file is gone, too short or on a bad sector. That it cannot be opened just now is no damage.
std::optional<std::string> read_from_disk(const fs::path& path, std::uint64_t offset, std::uint64_t size) {
  if (!fs::exists(path)) return std::nullopt;
  const DiskFile file(path, DiskFile::Mode::read);
  std::string bytes(size, '\0');
  try {
    if (file.read_at(offset, bytes) == size) return bytes;
  } catch (const Error& error) {
    log::warn("{}", error.what());
  }
  return std::nullopt;
}

}  // namespace

BlobStore::BlobStore(fs::path folder, std::shared_ptr<BucketBlobs> bucket)
    : folder_(std::move(folder)), bucket_(std::move(bucket)) {
  empty_folder(folder_ / "drafts");
  DiskFile(folder_, DiskFile::Mode::read).sync();
}

fs::path BlobStore::new_draft() const { return folder_ / "drafts" / random_token(); }

std::vector<std::string> BlobStore::list(int shelf) const {
  std::vector<std::string> names = list_on_disk(shelf);
  if (bucket_) std::ranges::move(bucket_->list(shelf_name(shelf)), std::back_inserter(names));
  return names;
}

std::vector<std::string> BlobStore::list_on_disk(int shelf) const {
  std::vector<std::string> names;
  const fs::path folder = folder_ / shelf_name(shelf);
  if (!fs::exists(folder)) return names;
  for (const fs::directory_entry& file : fs::directory_iterator(folder)) {
    if (std::string name = file.path().filename().string(); is_sha256(name)) names.push_back(std::move(name));
  }
  return names;
}

std::uint64_t BlobStore::free_bytes() const {
  if (bucket_) return boundless_bytes;
  const fs::space_info disk = fs::space(folder_);
  return disk.available - std::min({disk.available, max_reserve_bytes, disk.capacity / disk_per_reserve});
}

bool BlobStore::may_have(const std::string& sha256) const {
  return is_on_disk(sha256) || (bucket_ && !bucket_->is_lost(sha256));
}

void BlobStore::require_whole(const std::vector<Part>& parts) const {
  for (const Part& part : parts) {
    std::error_code missing;
    if (part.is_blob() && fs::file_size(path_of(part.sha256), missing) != part.size && !(missing && bucket_))
      lose(part.sha256);
  }
}

bool BlobStore::is_sound(const Part& blob) const {
  std::error_code not_on_disk;
  if (fs::file_size(path_of(blob.sha256), not_on_disk) != blob.size && !not_on_disk) return false;
  Sha256 hash;
  for (std::uint64_t offset = 0; offset < blob.size; offset += hashed_piece_bytes) {
    const auto piece = try_read(blob.sha256, offset, std::min(hashed_piece_bytes, blob.size - offset));
    if (!piece) return false;
    hash.add(*piece);
  }
  return hash.finish() == blob.sha256;
}

void BlobStore::require_sound(const Part& blob) const {
  if (!is_sound(blob)) lose(blob.sha256);
}

std::string BlobStore::read(const std::string& sha256, std::uint64_t offset, std::uint64_t size) const {
  auto bytes = try_read(sha256, offset, size);
  if (!bytes) lose(sha256);
  return std::move(*bytes);
}

// It may move to the bucket at any moment.
std::optional<std::string> BlobStore::try_read(const std::string& sha256, std::uint64_t offset,
                                               std::uint64_t size) const {
  try {
    auto bytes = read_from_disk(path_of(sha256), offset, size);
    if (bytes || !bucket_ || is_on_disk(sha256)) return bytes;
  } catch (const Error&) {
    if (!bucket_ || is_on_disk(sha256)) throw;
  }
  try {
    return bucket_->read(sha256, offset, size);
  } catch (const Error& error) {
    if (error.kind() != Error::Kind::not_found) throw;
    return std::nullopt;
  }
}

void BlobStore::lose(const std::string& sha256) const {
  if (report_loss_) report_loss_(sha256);
  throw not_found("blob {} is damaged or missing {}", sha256,
                  bucket_ ? "in the master's bucket" : "on the master's disk");
}

bool BlobStore::move_to_bucket(const std::string& name) {
  const Pin held = pin(name);
  if (!is_on_disk(name)) return false;
  const std::string bytes = read_file(path_of(name));
  const Part blob{sha256(bytes), bytes.size()};
  if (blob.sha256 != name) {
    log::warn("{} is damaged, and stays on the master's disk", path_of(name).string());
    return false;
  }
  bucket_->write({&blob, 1}, {&bytes, 1});
  fs::remove(path_of(name));
  return true;
}

BlobStore::Pin BlobStore::pin(const std::string& sha256) const {
  std::unique_lock lock(pins_->mutex);
  pins_->left.wait(lock, [&] { return !pins_->leaving.contains(sha256); });
  const auto place = pins_->blobs.insert(sha256);
  return {&*place, [pins = pins_, place](const void* /*blob*/) {
            const std::scoped_lock relock(pins->mutex);
            pins->blobs.erase(place);
          }};
}

// Other blobs can be pinned while the bucket takes its time.
void BlobStore::remove_unless(const std::string& sha256, const std::function<bool()>& has_row) {
  std::unique_lock lock(pins_->mutex);
  if (pins_->blobs.contains(sha256) || !pins_->leaving.insert(sha256).second) return;
  lock.unlock();
  const auto finish = [&](Pins* pins) {
    const std::scoped_lock relock(pins->mutex);
    pins->leaving.erase(sha256);
    pins->left.notify_all();
  };
  const std::unique_ptr<Pins, decltype(finish)> leaving(pins_.get(), finish);
  if (has_row()) return;
  fs::remove(path_of(sha256));
  if (bucket_) bucket_->remove(sha256);
}

}  // namespace traygrid
