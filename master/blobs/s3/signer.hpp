// AWS Signature Version 4, as S3 uses it.
#pragma once

#include <chrono>
#include <ctime>

#include "common/protocol/bucket.hpp"
#include "common/protocol/file.hpp"
#include "master/blobs/s3/settings.hpp"

namespace traygrid::s3 {

using Fields = std::map<std::string, std::string>;

struct Call {
  std::string method;
  std::string origin;
  std::string path;  // Not yet encoded.
  Fields query;
  Fields headers;  // By lower-case name. All are signed, as is the host.
};

// Signs as of one moment.
class Signer {
 public:
  Signer(Credentials credentials, std::time_t now);

  // A signed URL, which leaves the body open.
  BlobLink presign(Call call, std::chrono::seconds lifetime) const;
  // A request whose body is one signed chunk, so that the signature covers the blob's hash. Stores honour it
  // for 15 minutes.
  BlobLink sign_as_chunk(Call call, const Part& blob) const;

  std::string signature(const Call& call, std::string_view payload) const;
  std::string chunk_signature(const std::string& previous, const std::string& chunk_sha256) const;

 private:
  std::string sign(std::string_view algorithm, const std::string& subject) const;

  Credentials credentials_;
  std::string time_;
  std::string scope_;
  std::string key_;
};

}  // namespace traygrid::s3
