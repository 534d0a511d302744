// A private master and worker for one job. They end with this object, and also if the process is killed.
#pragma once

#include "cli/session.hpp"
#include "common/os/child.hpp"
#include "common/os/disk.hpp"
#include "common/protocol/submission.hpp"

namespace traygrid::cli {

class LocalGrid {
 public:
  // Returns once the worker has reported its hardware.
  LocalGrid(const JobSpec& job, const std::stop_token& stop);

  const Access& access() const { return access_; }
  // Throws if the worker has ended.
  void check_worker();
  // Leaves the master's data on the disk for good, and returns its folder.
  std::filesystem::path keep_data();

 private:
  class Folder {
   public:
    Folder();
    ~Folder();

    const std::filesystem::path path;
    bool kept = false;

   private:
    DiskFile lock_;
  };

  [[noreturn]] void fail(Child& child, std::string_view name);

  Folder folder_;
  Child master_;
  Access access_;
  std::optional<Child> worker_;
};

}  // namespace traygrid::cli
