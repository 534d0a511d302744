// How bytes go into the store of blobs, and come out of it.
#pragma once

#include <optional>

#include "common/crypto/sha256.hpp"
#include "common/os/disk.hpp"
#include "master/blobs/blob_store.hpp"

namespace traygrid {

// A blob that is arriving. It leaves nothing behind unless it is finished.
class BlobWriter {
 public:
  explicit BlobWriter(const BlobStore& store);

  std::uint64_t size() const { return size_; }
  void append(std::string_view bytes);
  // Returns once the blob is durable. Throws bad_input if it is not the one expected.
  Part finish(const std::optional<std::string>& expected_sha256);
  // Holds the finished blob.
  BlobStore::Pin pin() const { return pin_; }

 private:
  const BlobStore& store_;
  DiskFile draft_;
  TemporaryFile unless_finished_{draft_.path()};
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

// Reads a range of the file that some parts make up, a piece at a time. No byte of a blob is given out before
// all of it has been checked, unless the receiver does that. Damage is thrown as not_found.
class PartsReader {
 public:
  enum class Checker { master, receiver };

  PartsReader(const BlobStore& store, std::vector<Part> parts, std::uint64_t offset, std::uint64_t length,
              Checker checker = Checker::master);

  bool at_end() const { return left_ == 0; }
  // Empty at the end.
  std::string next();

 private:
  const BlobStore& store_;
  std::vector<Part> parts_;
  std::size_t part_ = 0;
  std::uint64_t offset_;  // From the start of `part_`.
  std::uint64_t left_;
  std::size_t first_unchecked_;
};

}  // namespace traygrid
