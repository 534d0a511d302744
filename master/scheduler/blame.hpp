// Tells a bad machine from a bad pack.
//
// A failure alone proves nothing, so it is only a doubt about its worker. The doubt is proved when the same
// pack then succeeds elsewhere, and dropped when it fails elsewhere too, or when the worker succeeds at
// anything. Three proofs bench the worker, for twice as long each time. Until the proofs are in, five doubts
// keep it from a job's fresh packs, so that a machine which fails quickly cannot eat the queue. Evictions and
// lost leases count for nothing.
//
// Two faults have records of their own. A worker that is outvoted three times running is distrusted, whatever
// else it finishes. One whose disk has no room for a pack rests from that job, for twice as long each time.
#pragma once

#include <map>
#include <optional>

#include "master/scheduler/events.hpp"

namespace traygrid::scheduler {

class Standing {
 public:
  bool is_benched(Time now) const { return fault_ || now < benched_until_; }
  // A check has shown that its machine computes wrongly, which benches it until an admin enables it.
  const std::optional<std::string>& fault() const { return fault_; }
  bool has_doubts() const { return !doubts_.empty(); }
  bool is_suspect(JobId job, Time now) const;
  bool is_distrusted(Time now) const { return now < distrusted_until_; }
  // Whether the last pack of the job that it took found no room.
  bool lacks_room(JobId job) const { return rests_.contains(job); }
  bool is_resting(JobId job, Time now) const;
  // Why the worker is kept from work, if it is. A pack's error is for its owner and admins alone.
  std::optional<std::string> complaint(Time now, bool for_admin = false) const;

  void set_fault(std::optional<std::string> fault) { fault_ = std::move(fault); }
  void note_success(JobId job);
  void note_failure(const PackId& pack, std::string error, Time now);
  void note_success_elsewhere(const PackId& pack, Time now);
  void note_failure_elsewhere(const PackId& pack) { doubts_.erase(pack); }
  void note_vote(const PackId& pack, bool with_majority, Time now);
  void note_lack_of_room(JobId job, Time now);
  template <typename HasEnded>
  void forget_rests(HasEnded has_ended) {
    std::erase_if(rests_, [&](const auto& rest) { return has_ended(rest.first); });
  }

 private:
  struct Rest {
    Time length{};
    Time until{};
  };

  std::map<PackId, std::string> doubts_;  // With the error of each.
  int proofs_ = 0;
  int benchings_ = 0;
  Time last_failure_{};
  Time benched_until_{};
  std::string proved_error_;
  std::optional<std::string> fault_;

  int lost_votes_ = 0;
  PackId last_lost_vote_;
  Time distrusted_until_{};

  std::map<JobId, Rest> rests_;
};

}  // namespace traygrid::scheduler
