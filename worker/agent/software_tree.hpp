// One archive's unpacked files, and the inventory beside them against which they are checked. Files that are
// not in the inventory do not count. Any thread may call.
//
// An environment may have gigabytes in 100,000 files, which is too much to hash for each pack. So their sizes
// and times are compared as often as takes a twentieth of one core, and their bytes as often as takes a
// two-hundredth.
#pragma once

#include <filesystem>
#include <mutex>

#include "common/protocol/ids.hpp"
#include "worker/agent/core/time.hpp"

namespace traygrid::agent {

class SoftwareTree {
 public:
  // `is_writable` says that packs have no sandbox that would keep them from changing it.
  SoftwareTree(std::filesystem::path folder, bool is_writable)
      : folder_(std::move(folder)), is_writable_(is_writable) {}

  static std::filesystem::path inventory_file(std::filesystem::path folder) { return folder += ".files"; }

  // Records the files as they are now, just after unpacking. Returns true if they take the place of damaged
  // ones.
  bool take_inventory();
  // Before a pack. For a new job it looks at once: at the bytes if that is quick, and otherwise at the times.
  bool is_sound_for(JobId job);
  // After a pack. If it is to be `thorough`, it looks at once in the same way.
  bool has_been_sound(Time since, bool thorough);

 private:
  struct Item {
    std::string name;
    std::string contents;
  };

  // These need the mutex held.
  bool is_sound(bool look_now);
  std::optional<std::string> find_damage(bool must_hash);
  std::optional<std::vector<Item>> read_inventory() const;
  std::string stamps_of(const std::vector<Item>& items) const;
  bool is_intact(const Item& item) const;

  const std::filesystem::path folder_;
  const bool is_writable_;
  std::mutex mutex_;
  std::string stamps_;  // A digest of the files' sizes and times, when their bytes were last found right.
  Time next_look_;
  Time next_hashing_;
  Time::duration hashing_time_{};
  JobId last_job_;
  Time damaged_until_;  // The end of time, while it awaits being unpacked again.
};

}  // namespace traygrid::agent
