// The folders of a command's packs. They are emptied and used again, which is quicker than making them anew.
#pragma once

#include <filesystem>
#include <set>
#include <string>
#include <vector>

#include "worker/runner/core/messages.hpp"

namespace traygrid::runner {

class PackFolders {
 public:
  explicit PackFolders(const Setup& setup);

  const std::filesystem::path& work() const { return work_; }
  // As the pack is told of them: by a short path, since that of a local socket has room for about 100 bytes.
  std::filesystem::path home() const;
  std::filesystem::path temporary() const;

  // Before a pack. Makes those that are missing.
  void prepare();

  // After a pack. Removes what it has left, but for its results. False if anything of it would reach the next
  // pack, such as the mode of a folder: then that needs a new runner.
  bool clear();

 private:
  struct Reused {
    std::filesystem::path path;
    std::set<std::string> kept;
    std::string attributes;   // As they were before the first pack.
    std::string clean_stamp;  // While the folder has this stamp, nothing has touched it.

    bool clear();
  };

  std::filesystem::path scratch_;
  std::filesystem::path short_scratch_;
  std::filesystem::path work_;
  std::string results_name_;
  std::vector<Reused> reused_;
};

}  // namespace traygrid::runner
