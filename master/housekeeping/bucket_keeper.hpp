// In the background, moves the blobs on the master's disk into its bucket, and removes the uploads there that
// nobody has finished.
#pragma once

#include <thread>

#include "master/blobs/blob_store.hpp"

namespace traygrid {

// Does nothing if there is no bucket.
std::jthread keep_bucket(BlobStore& blobs, std::chrono::milliseconds upload_grace);

}  // namespace traygrid
