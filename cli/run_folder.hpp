// A private folder that lasts for one local run. A run that is killed cannot remove it, so the next one does.
#pragma once

#include "common/os/disk.hpp"

namespace traygrid::cli {

class RunFolder {
 public:
  // Makes it in `parent`, with a name that begins with `prefix`.
  RunFolder(const std::filesystem::path& parent, std::string_view prefix);
  ~RunFolder();

  const std::filesystem::path& path() const { return path_; }
  // Leaves it on the disk for good.
  void keep();

 private:
  std::filesystem::path path_;
  DiskFile lock_;
  bool kept_ = false;
};

}  // namespace traygrid::cli
