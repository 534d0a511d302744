// A grid and its bucket belong to each other: a master removes the blobs that its database does not name. So
// both hold the same random mark.
#pragma once

#include "master/blobs/bucket_blobs.hpp"
#include "master/coordinator.hpp"

namespace traygrid {

// Both return null for a grid without a bucket. They throw bad_input if the options do not lead to the grid's
// own.

// For a master. It may be the grid's first bucket. One that has worked before is waited for while it is away.
std::unique_ptr<BucketBlobs> open_bucket(const s3::Options& options, Coordinator& coordinator,
                                         const std::stop_token& stop);

std::unique_ptr<BucketBlobs> open_bucket_to_read(const s3::Options& options, store::Database& database,
                                                 const std::stop_token& stop);

}  // namespace traygrid
