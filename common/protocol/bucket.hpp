// How workers and clients reach the bucket that holds a grid's blobs. schema/openapi.yaml documents the JSON.
#pragma once

#include <boost/describe/class.hpp>

#include <cstdint>
#include <map>
#include <string>

namespace traygrid {

// The room in a bucket, whose limit the master does not know. A double holds it exactly.
inline constexpr std::uint64_t boundless_bytes = std::uint64_t{1} << 53;

struct BucketStatus {
  bool downloads = false;   // Whether there are links for them.
  bool uploads = false;     // Likewise.
  std::string authorities;  // In PEM: those to trust for the bucket, besides the system's.
  std::string trouble;      // Why the master cannot use the bucket just now.
};
BOOST_DESCRIBE_STRUCT(BucketStatus, (), (downloads, uploads, authorities, trouble))

// One signed request to the bucket, good for some minutes.
struct BlobLink {
  static constexpr bool sparse = true;

  std::string url;
  std::map<std::string, std::string> headers;
  // An upload's body is the blob between these two.
  std::string before;
  std::string after;
  std::string upload;  // Names the upload in its notice.
};
BOOST_DESCRIBE_STRUCT(BlobLink, (), (url, headers, before, after, upload))

// Asks for a link to upload by and, with that link's `upload`, says that the blob has arrived.
struct UploadNotice {
  static constexpr bool sparse = true;

  std::uint64_t size = 0;
  std::string upload;
};
BOOST_DESCRIBE_STRUCT(UploadNotice, (), (size, upload))

}  // namespace traygrid
