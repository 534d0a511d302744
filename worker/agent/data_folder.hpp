// The worker's data folder, which it holds against a second worker. What only this process still knows is
// written again if it is removed or damaged while the worker runs.
#pragma once

#include "common/os/disk.hpp"
#include "worker/membership/identity.hpp"

namespace traygrid::agent {

class DataFolder {
 public:
  // Throws if another worker has it.
  explicit DataFolder(std::filesystem::path folder);

  // Restores the folders, the lock and the identity, which the master's own worker does not store. It logs
  // what it cannot do.
  void restore(const Identity* identity);

 private:
  std::filesystem::path folder_;
  std::unique_ptr<DiskFile> lock_;
  std::string last_complaint_;
};

}  // namespace traygrid::agent
