// Blobs on the master's disk, each in a file named by its SHA-256.
#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <set>

#include "common/crypto/sha256.hpp"
#include "common/os/disk.hpp"
#include "common/protocol/file.hpp"

namespace traygrid {

class BlobStore {
 public:
  // Blobs are spread over this many folders.
  static constexpr int shelves = 256;
  // A blob's file is not removed while this lives.
  using Pin = std::shared_ptr<const void>;

  // Clears away the uploads that a crash cut short.
  explicit BlobStore(std::filesystem::path folder);

  const std::filesystem::path& folder() const { return folder_; }
  std::filesystem::path path_of(const std::string& sha256) const { return blob_path(folder_, sha256); }
  std::filesystem::path new_draft() const;
  std::vector<std::string> list(int shelf) const;
  // What blobs may still take. The rest of the disk is left to the database.
  std::uint64_t free_bytes() const;
  // Throws not_found unless each blob among the parts is on disk, at its full size.
  void require_whole(const std::vector<Part>& parts) const;

  Pin pin(const std::string& sha256) const;
  // An upload pins its blob from before the file appears until its row is committed. So the file of a blob
  // that is neither pinned nor `has_row` is nobody's.
  void remove_unless(const std::string& sha256, const std::function<bool()>& has_row);

 private:
  struct Pins {
    std::mutex mutex;
    std::multiset<std::string> blobs;
  };

  std::filesystem::path shelf_path(int shelf) const;

  std::filesystem::path folder_;
  std::shared_ptr<Pins> pins_ = std::make_shared<Pins>();
};

// A blob that is arriving. It leaves nothing behind unless it is finished.
class BlobWriter {
 public:
  explicit BlobWriter(const BlobStore& store);
  ~BlobWriter();

  std::uint64_t size() const { return size_; }
  void append(std::string_view bytes);
  // Returns once the blob is durable. Throws bad_input if it is not the one expected.
  Part finish(const std::optional<std::string>& expected_sha256);
  // Holds the finished blob.
  BlobStore::Pin pin() const { return pin_; }

 private:
  const BlobStore& store_;
  DiskFile draft_;
  Sha256 hash_;
  std::uint64_t size_ = 0;
  BlobStore::Pin pin_;
};

// Many small blobs, made durable together so that they share their waits for the disk. It holds them while it
// lives.
class BlobBatch {
 public:
  BlobBatch(const BlobStore& store, const std::vector<std::string>& contents);

  const std::vector<Part>& blobs() const { return blobs_; }

 private:
  std::vector<Part> blobs_;
  std::vector<BlobStore::Pin> pins_;
};

// Reads a range of the file that some parts make up, a piece at a time.
class PartsReader {
 public:
  PartsReader(const BlobStore& store, std::vector<Part> parts, std::uint64_t offset, std::uint64_t length);

  bool at_end() const { return left_ == 0; }
  // Empty at the end.
  std::string next();

 private:
  const BlobStore& store_;
  std::vector<Part> parts_;
  std::size_t part_ = 0;
  std::uint64_t offset_;  // From the start of `part_`.
  std::uint64_t left_;
};

}  // namespace traygrid
