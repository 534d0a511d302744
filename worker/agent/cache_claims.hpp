// Which jobs have used which of the cache's blobs and software, so that what a deleted job leaves can be told
// from what another still uses. It is kept in a file, with a line for each claim.
//
// A claim may be lost, as on a full disk. That errs on the safe side: the thing is removed, and fetched
// again.
#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "common/protocol/ids.hpp"

namespace traygrid::agent {

class CacheClaims {
 public:
  static constexpr const char* file_name = "cache-claims";

  // Claims to what `is_cached` no longer knows are dropped now and then.
  CacheClaims(const std::filesystem::path& data_folder, std::function<bool(const std::string&)> is_cached);

  void add(JobId job, const std::vector<std::string>& names);
  void forget(const std::vector<JobId>& jobs);

  bool is_claimed(const std::string& name) const { return jobs_of_.contains(name); }
  std::vector<JobId> jobs() const;

 private:
  void save() const;

  std::filesystem::path file_;
  std::function<bool(const std::string&)> is_cached_;
  std::map<std::string, std::set<JobId>> jobs_of_;
  std::size_t names_after_pruning_ = 0;
};

}  // namespace traygrid::agent
