// The software that jobs bring along, each archive unpacked once, in a folder named after its contents. The
// folders count toward the cache's limit, and go as its blobs do. One that is found damaged is unpacked
// again. Any thread may call.
#pragma once

#include <atomic>
#include <mutex>

#include "common/task_queue.hpp"
#include "worker/agent/blob_cache.hpp"
#include "worker/agent/settings.hpp"
#include "worker/agent/software_tree.hpp"
#include "worker/runner/core/messages.hpp"

namespace traygrid::agent {

// It stays for as long as a copy of this does.
struct Software {
  std::string folder;
  BlobCache::Hold hold;
};

class SoftwareStore {
 public:
  SoftwareStore(const Settings& settings, BlobCache& cache);

  // What the cache calls the unpacked archive.
  static std::string name_of(const File& archive);

  // Fetches and unpacks the archive, unless that has been done. Throws bad_input for a bad archive.
  Software obtain(JobId job, const File& archive, const Settings& settings, const std::stop_token& stop);
  // As for a SoftwareTree. True if `software` is empty.
  bool has_been_sound(const Software& software, Time since, bool thorough);
  // How often damaged software has been unpacked again.
  int repairs() const { return repairs_; }

 private:
  SoftwareTree& tree(const std::string& name);
  BlobCache::Hold hold_if_sound(const std::string& name, JobId job);
  Result run_unpacker(const std::string& name, JobId job, const File& archive, const Settings& settings,
                      const std::stop_token& stop);
  std::filesystem::path size_file(const std::string& name) const { return folder_ / (name + ".size"); }
  BlobCache::Hold count_in(const std::string& name, std::uint64_t bytes);
  std::uint64_t unpack(const std::string& name, JobId job, const File& archive, const Settings& settings,
                       const std::stop_token& stop);
  void discard(const std::string& name);

  std::filesystem::path folder_;
  BlobCache& cache_;
  bool is_writable_;
  std::mutex mutex_;
  std::map<std::string, SoftwareTree> trees_;
  std::atomic<int> repairs_ = 0;
  std::timed_mutex unpacking_;
  std::map<std::string, Error> refusals_;  // So that each pack of a job need not find out for itself.
  ThreadPool remover_{1};
};

}  // namespace traygrid::agent
