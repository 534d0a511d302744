// Tells a bad machine from a bad pack.
//
// A failure alone proves nothing, so it is only a doubt about its worker. The doubt is proved when the same
// pack then succeeds elsewhere, and dropped when it fails elsewhere too, or when the worker succeeds at
// anything. Three proofs bench the worker, for twice as long each time. Until the proofs are in, five doubts
// keep it from a job's fresh packs, so that a machine which fails quickly cannot eat the queue. Evictions and
// lost leases count for nothing.
#pragma once

#include <map>

#include "master/scheduler/events.hpp"

namespace traygrid::scheduler {

class Standing {
 public:
  bool is_benched(Time now) const { return now < benched_until_; }
  bool has_doubts() const { return !doubts_.empty(); }
  bool is_suspect(JobId job, Time now) const;
  std::string bench_reason(Time now) const;

  void note_success();
  void note_failure(const PackId& pack, std::string error, Time now);
  void note_success_elsewhere(const PackId& pack, Time now);
  void note_failure_elsewhere(const PackId& pack) { doubts_.erase(pack); }

 private:
  std::map<PackId, std::string> doubts_;  // With the error of each.
  int proofs_ = 0;
  int benchings_ = 0;
  Time last_failure_{};
  Time benched_until_{};
  std::string proved_error_;
};

}  // namespace traygrid::scheduler
