// Removes, in the background, the jobs and blobs that nobody keeps any longer, and pilots that have gone.
#pragma once

#include <thread>

#include "common/os/disk.hpp"
#include "master/blobs/blob_store.hpp"
#include "master/coordinator.hpp"
#include "master/store/readers.hpp"
#include "master/tokens.hpp"

namespace traygrid {

struct Retention {
  std::chrono::milliseconds keep{};          // A job, after its results were fetched.
  std::chrono::milliseconds upload_grace{};  // An upload that no job names.
};

// While a process holds this, nothing is removed from the data folder. Nothing if another holds it.
std::optional<DiskFile> try_housekeeping_lock(const std::filesystem::path& data_folder);

std::jthread keep_house(const std::filesystem::path& data_folder, Retention retention,
                        Coordinator& coordinator, store::Readers& readers, BlobStore& blobs, Tokens& tokens);

}  // namespace traygrid
