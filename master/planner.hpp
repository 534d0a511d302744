// Keeps the master's own worker running. That worker registers the apps and runs their check and plan steps,
// so that the master links no science code and parses no user's file.
#pragma once

#include <thread>

#include "common/os/child.hpp"

namespace traygrid {

class Planner {
 public:
  struct Settings {
    std::filesystem::path data_folder;
    std::filesystem::path blob_folder;  // The master's, which it reads in place.
    std::vector<std::filesystem::path> shares;
    std::string invite;
    std::string sandbox;         // As for a worker's --sandbox.
    bool fetches_blobs = false;  // They lie in a bucket, and not in the folder.
  };

  explicit Planner(const Settings& settings);

 private:
  void keep_running(const std::stop_token& stop);

  Child::Options options_;
  std::jthread thread_;
};

}  // namespace traygrid
