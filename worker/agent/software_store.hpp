// The software that jobs bring along, each archive unpacked once, in a folder named after its contents. The
// folders count toward the cache's limit, and go as its blobs do. Any thread may call.
#pragma once

#include <mutex>

#include "common/task_queue.hpp"
#include "worker/agent/blob_cache.hpp"
#include "worker/agent/settings.hpp"
#include "worker/runner/messages.hpp"

namespace traygrid::agent {

// It stays for as long as a copy of this does.
struct Software {
  std::string folder;
  BlobCache::Hold hold;
};

class SoftwareStore {
 public:
  SoftwareStore(const std::filesystem::path& data, BlobCache& cache);

  // Fetches and unpacks the archive, unless that has been done. Throws bad_input for a bad archive.
  Software obtain(JobId job, const File& archive, const Settings& settings, const std::stop_token& stop);

 private:
  std::filesystem::path size_file(const std::string& name) const { return folder_ / (name + ".size"); }
  BlobCache::Hold count_in(const std::string& name, std::uint64_t bytes);
  std::uint64_t unpack(const std::string& name, JobId job, const File& archive, const Settings& settings,
                       const std::stop_token& stop);
  void discard(const std::string& name);

  std::filesystem::path folder_;
  BlobCache& cache_;
  std::timed_mutex unpacking_;
  std::map<std::string, Error> refusals_;  // So that each pack of a job need not find out for itself.
  ThreadPool remover_{1};
};

}  // namespace traygrid::agent
