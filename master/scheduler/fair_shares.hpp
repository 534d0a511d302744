// What each user holds, what is due to them, and when one may take a slot from another.
//
// Busy users share the pool by their weights. The busy members of a group divide their weights by their
// number, so the group counts as one. Whoever has lately used less than that part gets up to twice as much,
// and whoever has used more gets down to half, until they are even.
#pragma once

#include <functional>
#include <map>

#include "master/scheduler/snapshot.hpp"

namespace traygrid::scheduler {

// It is what the resources count as, in cores.
inline int load_of(const Resources& resources) { return resources.cpus + cores_per_gpu * resources.gpus; }

// Whoever has less for their entitlement comes first, and then whoever has waited longer.
struct Turn {
  double level = 0;
  AttemptId last_lease;

  auto operator<=>(const Turn&) const = default;
};

struct Account {
  Allotment allotment;
  Resources held;  // By running packs. Memory is not counted.
  AttemptId last_lease;
  Time waiting_since{};  // A free slot last added to what the user holds then, or the user was not busy.
  std::optional<Time> preempted_at;  // Others last gave way to the user then.

  // These are as of the last review.
  double recent_use = 0;   // In core-seconds, which fade by `use_half_life`.
  double weight = 1;       // The allotment's, divided among the group.
  double entitlement = 1;  // That weight, raised or lowered by recent use.
  int reviewed_load = 0;
  bool is_busy = false;

  // Gives what the user would hold with so much more load, for each unit of entitlement.
  double level(double more_load = 0) const { return (load_of(held) + more_load) / entitlement; }
  // Half a core is added so that entitlements also rank those who hold nothing.
  Turn turn() const { return {level(0.5), last_lease}; }
  bool has_caps() const { return allotment.max_cores || allotment.max_gpus; }
  bool exceeds_core_cap() const { return held.cpus > allotment.max_cores.value_or(held.cpus); }
  bool exceeds_gpu_cap() const { return held.gpus > allotment.max_gpus.value_or(held.gpus); }
  // Gives the part of `free` that the user's caps leave.
  Resources within_caps(Resources free) const;
  int packs_within_caps(const Needs& needs) const;
};

// One user gains so much load, and another gives up so much.
struct Transfer {
  int gained = 0;
  int given_up = 0;
  bool loses_work = false;
};

// Whether fairness calls for the transfer. If it does, it does not call for the way back right afterwards.
bool may_displace(const Account& claimant, const Account& holder, const Transfer& transfer);

class FairShares {
 public:
  struct Standing {
    int cores = 0;
    int gpus = 0;
    double share_cores = 0;  // The user is due this while all who are busy now want more.
  };

  FairShares(const Snapshot& snapshot, Time now);

  const std::map<std::string, Account>& accounts() const { return accounts_; }
  const Account& of(const std::string& user) const;
  Standing standing_of(const std::string& user) const;

  Account& open(const std::string& user, Time now);
  // Counts the use since the last review, and works out the entitlements anew.
  void review(Time now, int pool_cores, const std::function<bool(const std::string&)>& has_waiting_packs);

 private:
  void entitle_busy_users();

  std::map<std::string, Account> accounts_;
  Time reviewed_at_;
  int pool_cores_ = 0;
  double busy_entitlements_ = 0;
};

}  // namespace traygrid::scheduler
