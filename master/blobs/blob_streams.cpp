#include "master/blobs/blob_streams.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <deque>

#include "common/crypto/base64.hpp"
#include "master/blobs/bucket_blobs.hpp"

namespace traygrid {
namespace {

namespace fs = std::filesystem;

constexpr std::uint64_t disk_piece_bytes = 1 << 20;
constexpr std::uint64_t bucket_piece_bytes = 4 << 20;  // Each is a request.

// Shelves are made as needed, which a grid for one job notices. Nobody uses one before it is durable.
void make_shelves(const std::set<fs::path>& shelves) {
  static std::mutex making;
  static bool unsynced = false;
  const std::scoped_lock lock(making);
  for (const fs::path& shelf : shelves) {
    std::error_code error;
    unsynced |= fs::create_directory(shelf, error);
    if (error) throw unavailable("cannot make {}: {}", shelf.string(), error.message());
  }
  if (!unsynced || shelves.empty()) return;
  DiskFile(shelves.begin()->parent_path(), DiskFile::Mode::read).sync();
  unsynced = false;
}

// Sets a file's bytes on their way to the disk, so that a later sync finds little to wait for. It is only a
// hint.
void begin_sync(const fs::path& file) {
  const int handle = ::open(file.c_str(), O_RDONLY | O_CLOEXEC);
  if (handle < 0) return;
  ::sync_file_range(handle, 0, 0, SYNC_FILE_RANGE_WRITE);
  ::close(handle);
}

// A copy on the disk would be read first, and may be a damaged one.
std::vector<BlobStore::Pin> write_to_bucket(const BlobStore& store, std::span<const Part> blobs,
                                            std::span<const std::string> contents) {
  std::vector<BlobStore::Pin> pins;
  for (const Part& blob : blobs) pins.push_back(store.pin(blob.sha256));
  store.bucket()->write(blobs, contents);
  for (const Part& blob : blobs) fs::remove(store.path_of(blob.sha256));
  return pins;
}

}  // namespace

BlobWriter::BlobWriter(const BlobStore& store)
    : store_(store), draft_(store.new_draft(), DiskFile::Mode::create_private) {}

void BlobWriter::append(std::string_view bytes) {
  draft_.write_at(size_, bytes);
  hash_.add(bytes);
  size_ += bytes.size();
}

// A blob that is already there is replaced, which mends it if it was damaged.
Part BlobWriter::finish(const std::optional<std::string>& expected_sha256) {
  Part blob{hash_.finish(), size_};
  if (expected_sha256 && blob.sha256 != *expected_sha256) {
    throw bad_input("the bytes that arrived have the SHA-256 {}, not {}", blob.sha256, *expected_sha256);
  }
  if (store_.bucket() != nullptr) {
    const std::string bytes = read_file(draft_.path());
    pin_ = write_to_bucket(store_, {&blob, 1}, {&bytes, 1}).front();
    return blob;
  }
  const fs::path path = store_.path_of(blob.sha256);
  draft_.sync();
  make_shelves({path.parent_path()});
  pin_ = store_.pin(blob.sha256);
  fs::rename(draft_.path(), path);
  DiskFile(path.parent_path(), DiskFile::Mode::read).sync();
  return blob;
}

// The drafts are not kept open, for they are many.
BlobBatch::BlobBatch(const BlobStore& store, const std::vector<std::string>& contents) {
  for (const std::string& bytes : contents) blobs_.push_back({sha256(bytes), bytes.size()});
  if (store.bucket() != nullptr) {
    pins_ = write_to_bucket(store, blobs_, contents);
    return;
  }
  std::deque<TemporaryFile> drafts;  // Those that have not been renamed are removed.
  for (const std::string& bytes : contents) {
    const fs::path& draft = drafts.emplace_back(store.new_draft()).path;
    DiskFile(draft, DiskFile::Mode::create_private).write_at(0, bytes);
    begin_sync(draft);
  }
  for (const TemporaryFile& draft : drafts) DiskFile(draft.path, DiskFile::Mode::read).sync();

  std::set<fs::path> shelves;
  for (const Part& blob : blobs_) shelves.insert(store.path_of(blob.sha256).parent_path());
  make_shelves(shelves);
  for (std::size_t i = 0; i < blobs_.size(); ++i) {
    pins_.push_back(store.pin(blobs_[i].sha256));
    fs::rename(drafts[i].path, store.path_of(blobs_[i].sha256));
  }
  for (const fs::path& shelf : shelves) DiskFile(shelf, DiskFile::Mode::read).sync();
}

PartsReader::PartsReader(const BlobStore& store, std::vector<Part> parts, std::uint64_t offset,
                         std::uint64_t length, Checker checker)
    : store_(store),
      parts_(std::move(parts)),
      offset_(offset),
      left_(length),
      first_unchecked_(checker == Checker::master ? 0 : parts_.size()) {}

std::string PartsReader::next() {
  if (left_ == 0) return "";
  while (offset_ >= parts_.at(part_).size) offset_ -= parts_[part_++].size;
  const Part& part = parts_[part_];
  if (part.is_blob() && part_ >= first_unchecked_) {
    store_.require_sound(part);
    first_unchecked_ = part_ + 1;
  }
  const std::uint64_t piece_bytes = store_.bucket() != nullptr ? bucket_piece_bytes : disk_piece_bytes;
  const std::uint64_t size = std::min({piece_bytes, left_, part.size - offset_});
  std::string piece =
      part.is_blob() ? store_.read(part.sha256, offset_, size) : from_base64(part.data).substr(offset_, size);
  offset_ += size;
  left_ -= size;
  return piece;
}

}  // namespace traygrid
