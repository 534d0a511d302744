#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "common/base/backend.hpp"

namespace traygrid::agent {

struct Settings {
  std::filesystem::path data;
  std::optional<std::string> invite;
  std::optional<std::string> name;
  std::optional<int> cpus;
  std::vector<std::string> tags;
  std::vector<Backend> backends;
  std::vector<std::string> shares;
  bool writable_share = false;
  std::uint64_t cache_bytes = 0;
  // Set for the master's own worker, whose invite is its credential and which reads the master's blobs in
  // place.
  std::optional<std::filesystem::path> master_blobs;

  std::filesystem::path blob_folder() const { return master_blobs.value_or(data / "cache"); }
};

}  // namespace traygrid::agent
