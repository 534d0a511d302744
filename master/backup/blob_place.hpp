// The blobs of a grid or a backup, for a command that may work beside a serving master.
#pragma once

#include <stop_token>

#include "master/blobs/bucket_blobs.hpp"

namespace traygrid {

class BlobPlace {
 public:
  static constexpr const char* missing = "is missing";

  struct Reading {
    std::string bytes;
    std::optional<std::string> damage;  // A phrase such as "is missing". The bytes are then of no use.
  };

  // Changes nothing. A master may be moving blobs from the folder to the bucket.
  explicit BlobPlace(std::filesystem::path folder, std::unique_ptr<BucketBlobs> bucket = nullptr)
      : folder_(std::move(folder)), bucket_(std::move(bucket)) {}

  // False if there is neither the folder nor a bucket, as when a disk is not mounted.
  bool exists() const { return bucket_ || std::filesystem::exists(folder_); }

  // Holds the bytes against the blob's name.
  Reading read(const Part& blob) const;

  // Adds the blob, or replaces it in one step, durably.
  void put(const Part& blob, const std::string& bytes) const;

  // The files in the folder that are named as blobs, and are none of these.
  std::vector<std::filesystem::path> files_besides(const std::vector<Part>& blobs) const;

  std::string name_of(const Part& blob) const;

 private:
  std::filesystem::path folder_;
  std::unique_ptr<BucketBlobs> bucket_;
};

// Throws `unavailable` once a stop is requested.
void require_not_stopped(const std::stop_token& stop);

// Gives `to` a sound copy of each blob that an SQLite database names. Returns false if neither place had one,
// which it says in the log.
bool copy_blobs(const std::filesystem::path& database_file, const BlobPlace& from, const BlobPlace& to,
                const std::stop_token& stop);

}  // namespace traygrid
