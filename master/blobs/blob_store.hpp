// Blobs on the master's disk, each in a file named by its SHA-256.
#pragma once

#include <filesystem>
#include <optional>

#include "common/crypto/sha256.hpp"
#include "common/os/disk.hpp"
#include "common/protocol/file.hpp"

namespace traygrid {

class BlobStore {
 public:
  // Clears away the uploads that a crash cut short.
  explicit BlobStore(std::filesystem::path folder);

  const std::filesystem::path& folder() const { return folder_; }
  std::filesystem::path path_of(const std::string& sha256) const { return blob_path(folder_, sha256); }
  std::filesystem::path new_draft() const;

 private:
  std::filesystem::path folder_;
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

 private:
  const BlobStore& store_;
  DiskFile draft_;
  Sha256 hash_;
  std::uint64_t size_ = 0;
};

// Reads a range of the file that some parts make up, a piece at a time.
class PartsReader {
 public:
  PartsReader(const BlobStore& store, std::vector<Part> parts, std::uint64_t offset, std::uint64_t length);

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
