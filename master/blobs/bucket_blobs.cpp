#include "master/blobs/bucket_blobs.hpp"

#include "common/crypto/random.hpp"
#include "common/crypto/sha256.hpp"
#include "common/parallel.hpp"

namespace traygrid {
namespace {

constexpr const char* mark_key = "grid";
constexpr const char* upload_folder = "uploads/";
constexpr std::chrono::minutes download_lifetime{5};
constexpr std::size_t parallel_writes = 8;

std::string key_of(const std::string& sha256) { return blob_path("blobs", sha256).generic_string(); }

std::string upload_key(const Part& blob, const std::string& sender, const std::string& upload) {
  return upload_folder + sha256(fmt::format("{} {} {} {}", sender, blob.sha256, blob.size, upload));
}

}  // namespace

std::optional<std::string> BucketBlobs::read_mark() { return bucket_.get(mark_key); }

void BucketBlobs::write_mark(const std::string& mark) { bucket_.put(mark_key, mark); }

bool BucketBlobs::try_out() {
  const std::string scratch = upload_folder + random_token();
  bucket_.copy(mark_key, scratch);
  bucket_.list(scratch);
  bucket_.remove(scratch);
  seal_ = s3::find_seal(bucket_, scratch, mark_key);
  return seal_.has_value();
}

BucketStatus BucketBlobs::status() {
  BucketStatus status{true, seal_.has_value(), bucket_.settings().authorities};
  try {
    const Turnstile::Place place = enter();
    require_mark();
  } catch (const Error& error) {
    status.trouble = error.what();
  }
  return status;
}

std::string BucketBlobs::read(const std::string& sha256, std::uint64_t offset, std::uint64_t size) {
  if (size == 0) return "";
  const Turnstile::Place place = enter();
  std::optional<std::string> bytes = bucket_.get(key_of(sha256), offset, size);
  if (bytes && bytes->size() == size) return std::move(*bytes);
  require_mark();
  set_lost(sha256, true);
  throw not_found("blob {} is missing or cut short in {}", sha256, bucket_.settings().address());
}

void BucketBlobs::write(std::span<const Part> blobs, std::span<const std::string> contents) {
  const Turnstile::Place place = enter();
  for_each_parallel(blobs.size(), parallel_writes, [&](std::size_t i) {
    bucket_.put(key_of(blobs[i].sha256), contents[i]);
    set_lost(blobs[i].sha256, false);
  });
}

void BucketBlobs::remove(const std::string& sha256) {
  bucket_.remove(key_of(sha256));
  set_lost(sha256, false);
}

std::vector<std::string> BucketBlobs::list(const std::string& shelf) {
  std::vector<std::string> names = bucket_.list(fmt::format("blobs/{}/", shelf));
  std::erase_if(names, std::not_fn(is_sha256));
  return names;
}

bool BucketBlobs::is_lost(const std::string& sha256) const {
  const std::scoped_lock lock(mutex_);
  return lost_.contains(sha256);
}

BlobLink BucketBlobs::download_link(const std::string& sha256) const {
  return bucket_.signer().presign(bucket_.call("GET", key_of(sha256), bucket_.settings().public_place),
                                  download_lifetime);
}

BlobLink BucketBlobs::upload_link(const Part& blob, const std::string& sender) const {
  if (!seal_) throw conflict("this grid's bucket checks no hashes; upload to the master");
  if (seal_->kind == s3::Seal::Kind::chunk && blob.size > s3::max_chunk_bytes)
    throw conflict("a link to this grid's bucket takes at most 16 MiB; upload this blob to the master");
  const std::string upload = random_token();
  BlobLink link =
      sealed_link(bucket_, *seal_, upload_key(blob, sender, upload), blob, bucket_.settings().public_place);
  link.upload = upload;
  return link;
}

// A store may pass a short chunk for a long one, so the size is checked here: one byte is left at its end.
void BucketBlobs::accept_upload(const Part& blob, const std::string& sender, const std::string& upload) {
  const Turnstile::Place place = enter();
  const std::string key = upload_key(blob, sender, upload);
  if (bucket_.get(key, blob.size - 1, 2).value_or("").size() != 1) {
    throw conflict("blob {} has not reached the bucket by that link; ask for a new one", blob.sha256);
  }
  bucket_.copy(key, key_of(blob.sha256));
  set_lost(blob.sha256, false);
  bucket_.remove(key);
}

// No clock is asked, for any may be wrong.
void BucketBlobs::sweep_uploads() {
  std::set<std::string> fresh;
  for (const std::string& name : bucket_.list(upload_folder))
    seen_uploads_.contains(name) ? bucket_.remove(upload_folder + name) : void(fresh.insert(name));
  seen_uploads_ = std::move(fresh);
}

Turnstile::Place BucketBlobs::enter() {
  Turnstile::Place place = turnstile_.enter();
  if (!place) throw unavailable("{} is slow to answer the master", bucket_.settings().address());
  return place;
}

// A store that comes back without its disk says of everything that there is no such thing.
void BucketBlobs::require_mark() {
  if (!read_mark())
    throw unavailable("{} has lost its object '{}', and perhaps all others", bucket_.settings().address(),
                      mark_key);
}

void BucketBlobs::set_lost(const std::string& sha256, bool lost) {
  const std::scoped_lock lock(mutex_);
  lost ? void(lost_.insert(sha256)) : void(lost_.erase(sha256));
}

}  // namespace traygrid
