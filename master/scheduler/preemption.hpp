// Which running packs give way to a user who is below their share, and which to a lowered cap.
//
// A pack is left alone for its first ten seconds, and for as long after a thaw, so short packs just end.
// Freezing loses no work, and comes first. A pack is handed back only for a user who has waited in vain for a
// free slot, and no more than twice, so that it ends some day. A user who has just had slots that way takes
// them back without those waits, or each round of an app and each call of a function would have to wait anew.
#pragma once

#include "master/scheduler/room.hpp"

namespace traygrid::scheduler {

struct Preemption {
  Room room;
  std::vector<AttemptId> costly_victims;
  double lost_work = 0;     // In core-seconds.
  double lowest_level = 0;  // Of the victims' owners.

  bool is_better_than(const Preemption& other) const {
    return std::pair(lost_work, -lowest_level) < std::pair(other.lost_work, -other.lowest_level);
  }
};

bool has_just_preempted(const Book& book, const Account& account);

// Room on the worker for a pack of the job, at the cost of other users' packs of its priority.
std::optional<Preemption> preempt_for(const Book& book, const Worker& worker, const Job& job, const Fit& fit);

// Whether a frozen attempt, if it went on, would only be frozen again for a pack of the job.
bool would_be_preempted(const Book& book, const Attempt& frozen, const Job& job, const Resources& share);

// A running attempt that should stop because its owner holds more than a cap allows.
const Attempt* first_over_cap(const Book& book);

}  // namespace traygrid::scheduler
