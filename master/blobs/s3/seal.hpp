// How a link is made to let one blob's bytes into the bucket, and no others. Stores accept much that they do
// not enforce, so each way is tried out.
#pragma once

#include "master/blobs/s3/bucket.hpp"

namespace traygrid::s3 {

// MinIO takes no larger signed chunk. Our own clients cut their files into blobs of this size.
inline constexpr std::uint64_t max_chunk_bytes = 16 << 20;
static_assert(blob_bytes <= max_chunk_bytes);

struct Seal {
  enum class Kind {
    checksum,  // A signed URL with a signed header that gives the SHA-256.
    chunk,     // The blob as one signed chunk.
  };

  Kind kind = Kind::checksum;
  // Some stores heed an unsigned header that turns the upload into a copy of any object. It is then signed,
  // empty.
  bool bars_copies = false;
};

BlobLink sealed_link(const Bucket& bucket, Seal seal, const std::string& key, const Part& blob,
                     const Place& place);

// A seal under which the store took the right bytes, and nothing else. The trials write `scratch_key`, and
// try to copy `other_key`, which must exist.
std::optional<Seal> find_seal(Bucket& bucket, const std::string& scratch_key, const std::string& other_key);

}  // namespace traygrid::s3
