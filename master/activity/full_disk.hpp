// Which workers have lately been refused an upload for lack of room on the master's disk. Any thread may
// call.
#pragma once

#include <chrono>
#include <map>
#include <mutex>

#include "master/blobs/blob_store.hpp"
#include "master/scheduler/book.hpp"

namespace traygrid {

class FullDisk {
 public:
  explicit FullDisk(const BlobStore& blobs) : blobs_(blobs) {}

  void note_refusal(WorkerId worker, std::uint64_t bytes);

  // Each says that results wait for room, if some do.
  std::optional<std::string> complaint(const scheduler::Book& book, WorkerId worker) const;
  std::optional<std::string> complaint(const scheduler::Book& book, JobId job) const;

 private:
  using Clock = std::chrono::steady_clock;

  std::vector<WorkerId> refused_workers() const;
  std::string describe_disk() const;

  const BlobStore& blobs_;
  mutable std::mutex mutex_;
  std::map<WorkerId, Clock::time_point> last_refusals_;
  std::optional<Clock::time_point> last_warning_;
};

}  // namespace traygrid
