// Finds damage in the master's storage before a user does. It reads the database's pages, every record and
// every blob on the disk, slowly and again and again, and has what is damaged repaired.
#pragma once

#include <thread>

#include "master/blobs/blob_store.hpp"
#include "master/coordinator.hpp"
#include "master/store/readers.hpp"

namespace traygrid {

struct GridStorage {
  Coordinator& coordinator;
  store::Readers& readers;
  const BlobStore& blobs;
};

// Returns once the losses are recorded, and what can be computed again is waiting for a worker.
void report_lost_blobs(const GridStorage& storage, const std::vector<std::string>& lost);

std::jthread keep_scrubbing(const GridStorage& storage);

}  // namespace traygrid
