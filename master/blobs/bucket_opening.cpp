#include "master/blobs/bucket_opening.hpp"

#include "common/crypto/random.hpp"
#include "common/log.hpp"
#include "common/pause.hpp"
#include "master/store/blob_rows.hpp"

namespace traygrid {
namespace {

using namespace std::chrono_literals;
using store::BucketClaim;

void require_no_bucket(const BucketClaim& claim) {
  if (claim.address.empty()) return;
  throw bad_input("this grid's blobs lie in {0}: add --blobs {0}. A backup, restored, has them on disk again",
                  claim.address);
}

void require_own(const std::optional<std::string>& mark, const BucketClaim& claim,
                 const std::string& address) {
  if (mark == claim.mark) return;
  if (!claim.address.empty()) {
    throw bad_input(
        "this grid's blobs were in {}, and {} at this endpoint has no copy of its object 'grid': "
        "check the options, or copy all that was there",
        claim.address, address);
  }
  if (mark) {
    throw bad_input(
        "{} holds another grid's blobs: choose another prefix or, if that grid is gone for good, "
        "delete the object 'grid' there. If its database was lost, first use 'traygrid-master restore'",
        address);
  }
}

// The mark is stored before it is written, so that a crash between the two leaves no stranger's mark behind.
void take_over(BucketBlobs& bucket, BucketClaim claim, const std::string& address, Coordinator& coordinator) {
  if (claim.mark.empty()) {
    claim.mark = random_token();
    coordinator.write(store::save_bucket_claim, claim);
  }
  require_own(bucket.read_mark(), claim, address);
  bucket.write_mark(claim.mark);
  const bool direct = bucket.try_out();
  claim.address = address;
  coordinator.write(store::save_bucket_claim, claim);
  if (direct) return log::info("blobs lie in {}, which checks the hashes of uploads", address);
  log::warn("blobs lie in {}, which does not check hashes, so uploads go through the master", address);
}

Error advised(const Error& error) {
  return bad_input("{}. Check --blobs, and the bucket's endpoint, region, keys and CA bundle", error.what());
}

}  // namespace

std::unique_ptr<BucketBlobs> open_bucket(const s3::Options& options, Coordinator& coordinator,
                                         const std::stop_token& stop) {
  const BucketClaim claim = coordinator.write(store::load_bucket_claim);
  if (options.address.empty()) {
    require_no_bucket(claim);
    return nullptr;
  }
  const s3::Settings settings = s3::settings_of(options);
  auto bucket = std::make_unique<BucketBlobs>(settings, stop);
  std::string last_complaint;
  for (Backoff backoff(100ms, 2s);; pause(backoff.next(), stop)) {
    try {
      take_over(*bucket, claim, settings.address(), coordinator);
      return bucket;
    } catch (const s3::Refusal& refusal) {
      throw advised(refusal);
    } catch (const store::Failure&) {
      throw;
    } catch (const Error& error) {
      if (!error.retry_can_help() || stop.stop_requested()) throw;
      if (claim.address.empty()) throw advised(error);
      if (std::exchange(last_complaint, error.what()) != error.what()) log::warn("{}; waiting", error.what());
    }
  }
}

std::unique_ptr<BucketBlobs> open_bucket_to_read(const s3::Options& options, store::Database& database,
                                                 const std::stop_token& stop) {
  const BucketClaim claim = store::load_bucket_claim(database);
  if (options.address.empty() || claim.address.empty()) {
    require_no_bucket(claim);
    return nullptr;
  }
  const s3::Settings settings = s3::settings_of(options);
  auto bucket = std::make_unique<BucketBlobs>(settings, stop);
  require_own(bucket->read_mark(), claim, settings.address());
  return bucket;
}

}  // namespace traygrid
