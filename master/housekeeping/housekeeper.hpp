// Removes, in the background, the jobs and blobs that nobody keeps any longer, and pilots that have gone.
#pragma once

#include <thread>

#include "common/os/disk.hpp"
#include "master/blobs/blob_store.hpp"
#include "master/coordinator.hpp"
#include "master/store/readers.hpp"
#include "master/store/retention.hpp"
#include "master/tokens.hpp"

namespace traygrid {

struct Retention {
  std::chrono::milliseconds keep{};          // A job, after its results were fetched.
  std::chrono::milliseconds upload_grace{};  // An upload that no job names.
};

// While a process holds this, nothing is removed from the data folder. Nothing if another holds it.
std::optional<DiskFile> try_housekeeping_lock(const std::filesystem::path& data_folder);

class Housekeeper {
 public:
  Housekeeper(std::filesystem::path data_folder, Retention retention, Coordinator& coordinator,
              store::Readers& readers, BlobStore& blobs, Tokens& tokens);

 private:
  using Chore = std::function<store::Step(store::Database&)>;

  void work(const std::stop_token& stop);
  void count_uptime();
  bool step_each_chore();
  bool step(const Chore& chore);
  void remove_files(const std::vector<std::string>& blobs);

  std::filesystem::path data_folder_;
  Retention retention_;
  Coordinator& coordinator_;
  store::Readers& readers_;
  BlobStore& blobs_;
  Tokens& tokens_;
  std::chrono::steady_clock::time_point counted_until_ = std::chrono::steady_clock::now();
  std::jthread thread_;
};

}  // namespace traygrid
