// Which jobs have lately changed. Changes are numbered, and each job is listed once, under its latest; so a
// reader needs to remember only a number, and a slow one costs nothing. Any thread may call.
#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <random>
#include <string>
#include <vector>

#include "common/protocol/ids.hpp"

namespace traygrid {

class ChangeLog {
 public:
  struct Change {
    std::uint64_t number = 0;
    JobId job;
    std::optional<std::string> former_owner;  // Set if the job has been deleted.
  };

  void note_change(JobId job) { add({.job = job}); }
  void note_deletion(JobId job, const std::string& owner) { add({.job = job, .former_owner = owner}); }

  // It changes with each deletion, and from one start of a master to the next.
  std::int64_t deletion_mark() const { return deletion_mark_; }

  std::uint64_t latest() const;
  // The first changes in (after, until]. Nothing if some of those are forgotten.
  std::optional<std::vector<Change>> between(std::uint64_t after, std::uint64_t until,
                                             std::size_t limit) const;

 private:
  void add(Change change);

  mutable std::mutex mutex_;
  std::map<std::uint64_t, Change> changes_;
  std::map<JobId, std::uint64_t> numbers_;
  std::uint64_t latest_ = 0;
  std::uint64_t forgotten_ = 0;
  std::atomic<std::int64_t> deletion_mark_ = std::int64_t{std::random_device()()} + 1;
};

}  // namespace traygrid
