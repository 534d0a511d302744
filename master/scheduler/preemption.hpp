// Which running packs give way to a user who is below their share, and which to a lowered cap.
//
// A pack is left alone for its first ten seconds, and for as long after a thaw, so short packs just end.
// Freezing loses no work, and comes first. A pack is handed back only for a user who has waited in vain for a
// free slot, and no more than twice, so that it ends some day.
#pragma once

#include "master/scheduler/room.hpp"

namespace traygrid::scheduler {

struct Preemption {
  Room room;
  double lost_work = 0;     // In core-seconds.
  double lowest_level = 0;  // Of the victims' owners.

  bool is_better_than(const Preemption& other) const {
    return std::pair(lost_work, -lowest_level) < std::pair(other.lost_work, -other.lowest_level);
  }
};

// Room on the worker for a pack of the job, at the cost of other users' packs of its priority.
std::optional<Preemption> preempt_for(const Book& book, const Worker& worker, const Job& job, const Fit& fit);

// Whether a frozen attempt, if it went on, would only be frozen again for a pack of the job.
bool would_be_preempted(const Book& book, const Attempt& frozen, const Job& job, const Resources& share);

// A running attempt that should stop because its owner holds more than a cap allows.
const Attempt* first_over_cap(const Book& book);

}  // namespace traygrid::scheduler
