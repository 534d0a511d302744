#pragma once

#include <chrono>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "common/base/backend.hpp"
#include "worker/sandbox/policy.hpp"
#include "worker/update/settings.hpp"

namespace traygrid::agent {

struct Confinement {
  std::optional<sandbox::Method> wanted;  // By default, the strongest that works.
  std::vector<std::string> writable_shares;
  bool allow_network = false;
  bool idle_priority = true;
  // What came of trying.
  sandbox::Method method = sandbox::Method::off;
  bool has_failed_trial = false;
  std::string obstacles;
  std::string remedy;                 // What would let it take all kinds of work, if it does not.
  std::filesystem::path pack_folder;  // Holds the packs' files, if the data folder cannot.
};

// For a worker that leaves the grid when it stops, as one in a cluster's job does.
struct PilotSettings {
  std::string group = "pilot";
  std::optional<std::chrono::milliseconds> wall_time;
  std::optional<std::chrono::milliseconds> idle_time;
};

struct Settings {
  std::filesystem::path data;
  std::optional<std::string> invite;
  std::optional<std::string> name;
  std::optional<std::string> machine;        // In place of what the system says.
  std::map<std::string, std::string> rules;  // The owner's, as far as the command line gives them.
  std::optional<std::filesystem::path> socket;
  std::vector<std::string> tags;
  std::vector<Backend> backends;
  std::vector<std::string> shares;
  Confinement confinement;
  std::uint64_t cache_bytes = 0;
  std::uint64_t memory_bytes = 0;        // For all packs together; 0 for no limit.
  std::uint64_t disk_reserve_bytes = 0;  // What packs must leave free.
  // Set for the master's own worker, whose invite is its credential and which reads the master's blobs in
  // place.
  std::optional<std::filesystem::path> master_blobs;
  bool late_blobs = false;  // Instead it fetches them, each when a runner first reads it.
  // It serves one `traygrid run --local`, and starts before the file of its invite is there.
  bool is_throwaway = false;
  bool needs_no_apps = false;  // That run is of a command.
  update::Settings updates;
  std::optional<PilotSettings> pilot;

  // Holds the runners' folders, and unpacked software.
  std::filesystem::path pack_folder() const {
    return std::filesystem::weakly_canonical(confinement.pack_folder.empty() ? data
                                                                             : confinement.pack_folder);
  }
  std::filesystem::path blob_folder() const {
    return master_blobs && !late_blobs ? *master_blobs : data / "cache";
  }
};

}  // namespace traygrid::agent
