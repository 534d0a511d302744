// A watched folder: which files and scans are in it, and whether each is complete.
//
// It lists the folder again and again, because file servers send no notifications. It measures how long a
// file has been unchanged by its own clock, because theirs may be wrong.
#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <set>

#include "cli/watch/arrival.hpp"
#include "cli/watch/options.hpp"

namespace traygrid::cli::watching {

using Clock = std::chrono::steady_clock;

// What a file, or a folder with all that is in it, is like just now.
struct Snapshot {
  std::string stamp;  // As in Fingerprint.
  std::string identity;
  std::vector<std::filesystem::path> files;  // In order, less those that file managers leave behind.
  std::string temporary_file;                // One of them that is named like a copy under way.
  bool is_folder = false;
  bool has_bytes = false;

  // Throws std::filesystem::filesystem_error.
  static Snapshot of(const std::filesystem::path& path);
};

// What has been seen of one file or scan over time.
struct Sighting {
  std::string stamp;
  std::string identity;
  Clock::time_point changed_at = Clock::now();
  Clock::duration longest_pause{};  // Between two changes.
  Clock::time_point looked_at;
  std::string own_stamp;  // For a folder, without its files.
};

// Why something is not taken yet.
struct Wait {
  std::string reason;  // Empty if it only has to stay as it is for a little longer.
};

class Folder {
 public:
  // Nothing within `out` counts. Throws bad_input.
  Folder(const WatchOptions& options, const std::filesystem::path& out);

  const std::filesystem::path& path() const { return path_; }

  // Brings `sightings` up to date. Throws std::filesystem::filesystem_error if the folder cannot be listed.
  void look();
  const std::map<std::string, Sighting>& sightings() const { return sightings_; }

  // Each gives nothing for what is complete. The second is for a further input of an arrival's job.
  std::optional<Wait> wait_for(const std::string& name);
  std::optional<Wait> wait_for_companion(const Arrival& arrival, const std::filesystem::path& file);

  // Whether it is still as it was sighted, and no program has opened it for writing.
  bool is_unchanged(const std::string& name) const;

 private:
  struct Pattern {
    std::vector<std::string> parts;
    bool takes_files = true;
    bool takes_folders = true;
  };

  static Pattern parse_pattern(const std::string& text);
  void find(const Pattern& pattern, std::size_t part, const std::string& within,
            std::set<std::string>& names) const;
  std::filesystem::path marker_of(const std::string& name) const;
  std::optional<Wait> judge(const std::filesystem::path& path, Sighting& sighting);

  std::filesystem::path path_;
  std::filesystem::path out_;
  std::vector<Pattern> patterns_;
  std::optional<std::string> marker_;
  std::optional<Clock::duration> settle_;
  std::map<std::string, Sighting> sightings_;
  std::map<std::filesystem::path, Sighting> companions_;
  bool has_warned_of_writers_ = false;
};

}  // namespace traygrid::cli::watching
