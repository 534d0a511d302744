// Room on a worker: what is free, and what can be freed.
//
// A command that must give way is frozen, and so loses nothing, unless its GPU or its memory is needed. Then
// it is handed back, as an app's packs, which are short, always are. Neither counts as a failure.
#pragma once

#include <functional>

#include "master/scheduler/book.hpp"
#include "master/scheduler/roster.hpp"

namespace traygrid::scheduler {

struct Room {
  Resources share;
  std::vector<std::pair<AttemptId, Directive>> victims;
};

// How much of some free resources a pack would take, if it fits.
using Fit = std::function<std::optional<Resources>(const Resources&)>;

// Frozen attempts keep their memory.
Resources free_resources(const Book& book, const Worker& worker);

// How a pack of the job fits the worker, within its owner's caps.
Fit fit_of(const Book& book, const Job& job, const Worker& worker);
// The same for a frozen attempt, which needs only its cores again.
Fit fit_of(const Book& book, const Attempt& frozen);

// The directive that gets a running attempt off its cores.
Directive way_to_displace(const Book& book, const Attempt& attempt);

// Room for a pack of `job`, from what is free or else from spare copies, paused jobs and jobs of lower
// priority.
std::optional<Room> find_room(const Book& book, const Worker& worker, const Job& job, const Fit& fit);

// Room at the cost of as few of the candidates as will do, which are taken in their order.
std::optional<Room> make_room(const Book& book, const Worker& worker,
                              const std::vector<const Attempt*>& candidates, const Fit& fit);

}  // namespace traygrid::scheduler
