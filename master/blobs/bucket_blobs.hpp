// Blobs in a bucket. Under its prefix lie:
//
//   grid          the mark of the grid that keeps its blobs here
//   blobs/AB/...  each blob, under its name. Only the master writes these.
//   uploads/...   what has come by a link, under a key that stands for the sender, the hash and the size. The
//                 store has held it against that hash, so it proves that the sender had the bytes.
//
// Any thread may call. Calls throw `unavailable` while the bucket is away.
#pragma once

#include <set>

#include "master/blobs/s3/seal.hpp"
#include "master/blobs/turnstile.hpp"

namespace traygrid {

class BucketBlobs {
 public:
  BucketBlobs(s3::Settings settings, std::stop_token stop) : bucket_(std::move(settings), std::move(stop)) {}

  // Before anything else, and from one thread.
  std::optional<std::string> read_mark();
  void write_mark(const std::string& mark);
  // Tries all that the master will do with the bucket. Returns whether others can safely be given links to
  // upload by.
  bool try_out();

  // Looks whether the bucket is there.
  BucketStatus status();

  // Throws not_found if the blob is missing or too short.
  std::string read(const std::string& sha256, std::uint64_t offset, std::uint64_t size);
  void write(std::span<const Part> blobs, std::span<const std::string> contents);
  void remove(const std::string& sha256);
  std::vector<std::string> list(const std::string& shelf);
  // Whether a read has missed it since it was last written.
  bool is_lost(const std::string& sha256) const;

  // Where the links lead.
  const std::string& public_origin() const { return bucket_.settings().public_place.origin; }
  BlobLink download_link(const std::string& sha256) const;
  // `sender` is a text that stands for one caller alone.
  BlobLink upload_link(const Part& blob, const std::string& sender) const;
  // Puts the blob in its place. Throws `conflict` unless it has come by the sender's link.
  void accept_upload(const Part& blob, const std::string& sender, const std::string& upload);
  // Removes the uploads that were there at the last call too. For one thread.
  void sweep_uploads();

 private:
  static constexpr int most_callers = 20;  // Of the server's 32 threads that may block.

  Turnstile::Place enter();
  void require_mark();
  void set_lost(const std::string& sha256, bool lost);

  s3::Bucket bucket_;
  std::optional<s3::Seal> seal_;
  Turnstile turnstile_{most_callers};
  std::set<std::string> seen_uploads_;
  mutable std::mutex mutex_;
  std::set<std::string> lost_;
};

}  // namespace traygrid
