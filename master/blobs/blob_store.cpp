#include "master/blobs/blob_store.hpp"

#include <algorithm>

#include "common/base/error.hpp"
#include "common/crypto/base64.hpp"
#include "common/crypto/random.hpp"

namespace traygrid {
namespace {

namespace fs = std::filesystem;

constexpr std::uint64_t piece_bytes = 1 << 20;
constexpr int fan_out = 256;

}  // namespace

BlobStore::BlobStore(fs::path folder) : folder_(std::move(folder)) {
  empty_folder(folder_ / "drafts");
  for (int prefix = 0; prefix < fan_out; ++prefix)
    fs::create_directory(folder_ / fmt::format("{:02x}", prefix));
  DiskFile(folder_, DiskFile::Mode::read).sync();
}

fs::path BlobStore::new_draft() const { return folder_ / "drafts" / random_token(); }

BlobWriter::BlobWriter(const BlobStore& store)
    : store_(store), draft_(store.new_draft(), DiskFile::Mode::create_private) {}

BlobWriter::~BlobWriter() {
  std::error_code gone_if_finished;
  fs::remove(draft_.path(), gone_if_finished);
}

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
  const fs::path path = store_.path_of(blob.sha256);
  draft_.sync();
  fs::rename(draft_.path(), path);
  DiskFile(path.parent_path(), DiskFile::Mode::read).sync();
  return blob;
}

PartsReader::PartsReader(const BlobStore& store, std::vector<Part> parts, std::uint64_t offset,
                         std::uint64_t length)
    : store_(store), parts_(std::move(parts)), offset_(offset), left_(length) {}

std::string PartsReader::next() {
  if (left_ == 0) return "";
  while (offset_ >= parts_.at(part_).size) offset_ -= parts_[part_++].size;
  const Part& part = parts_[part_];
  const std::uint64_t size = std::min({piece_bytes, left_, part.size - offset_});
  std::string piece = part.is_blob() ? std::string(size, '\0') : from_base64(part.data).substr(offset_, size);
  if (part.is_blob() &&
      DiskFile(store_.path_of(part.sha256), DiskFile::Mode::read).read_at(offset_, piece) != size) {
    throw unavailable("blob {} is cut short on the master's disk", part.sha256);
  }
  offset_ += size;
  left_ -= size;
  return piece;
}

}  // namespace traygrid
