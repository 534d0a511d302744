#include "master/blobs/s3/seal.hpp"

#include "common/crypto/base64.hpp"
#include "common/crypto/sha256.hpp"

namespace traygrid::s3 {
namespace {

constexpr std::chrono::minutes link_lifetime{15};
constexpr std::size_t trial_bytes = 1000;
constexpr const char* copy_header = "x-amz-copy-source";

std::string digest_in_base64(std::string_view digits) {
  std::string bytes;
  for (; !digits.empty(); digits.remove_prefix(2))
    bytes += static_cast<char>(std::stoi(std::string(digits.substr(0, 2)), nullptr, 16));
  return to_base64(bytes);
}

// The same length of body, in chunks that have no signatures.
BlobLink without_chunk_signatures(BlobLink link) {
  const std::size_t framing_bytes = link.before.size() + link.after.size();
  link.before = fmt::format("{:x}\r\n", trial_bytes);
  link.after = "\r\n0\r\n\r\n";
  link.after.resize(framing_bytes - link.before.size(), '\n');
  return link;
}

class Trial {
 public:
  Trial(Bucket& bucket, std::string key) : bucket_(bucket), key_(std::move(key)) {}

  bool holds(Seal seal, const std::string& other_key) {
    const std::string right(trial_bytes, 'r');
    const std::string wrong(trial_bytes, 'w');
    const BlobLink link =
        sealed_link(bucket_, seal, key_, {sha256(right), trial_bytes}, bucket_.settings().place);
    BlobLink copying = link;
    copying.headers[copy_header] = bucket_.copy_source(other_key);
    return stored_by(link, right) == right && !stored_by(link, wrong) && !stored_by(copying, wrong) &&
           (seal.kind != Seal::Kind::chunk || !stored_by(without_chunk_signatures(link), wrong));
  }

 private:
  // What the store says counts for less than what it keeps.
  std::optional<std::string> stored_by(const BlobLink& link, std::string_view bytes) {
    try {
      bucket_.follow(link, {.method = "PUT", .body = bytes});
    } catch (const Error&) {
      // Hanging up is a way to refuse. If the store has gone, the next call says so.
    }
    std::optional<std::string> stored = bucket_.get(key_);
    if (stored) bucket_.remove(key_);
    return stored;
  }

  Bucket& bucket_;
  std::string key_;
};

}  // namespace

BlobLink sealed_link(const Bucket& bucket, Seal seal, const std::string& key, const Part& blob,
                     const Place& place) {
  Call call = bucket.call("PUT", key, place);
  if (seal.bars_copies) call.headers[copy_header] = "";
  if (seal.kind == Seal::Kind::chunk) return bucket.signer().sign_as_chunk(std::move(call), blob);
  call.headers["content-length"] = std::to_string(blob.size);
  call.headers["x-amz-checksum-sha256"] = digest_in_base64(blob.sha256);
  return bucket.signer().presign(std::move(call), link_lifetime);
}

std::optional<Seal> find_seal(Bucket& bucket, const std::string& scratch_key, const std::string& other_key) {
  for (const Seal::Kind kind : {Seal::Kind::checksum, Seal::Kind::chunk}) {
    for (const bool bars_copies : {false, true}) {
      if (Trial(bucket, scratch_key).holds({kind, bars_copies}, other_key)) return Seal{kind, bars_copies};
    }
  }
  return std::nullopt;
}

}  // namespace traygrid::s3
