// How long packs take on unequal machines.
//
// A pack's time is its job's work divided by its worker's speed, and then what its data take over the
// worker's link. Each finished pack improves the estimates. They are kept in memory alone, and learnt again
// after a restart.
#pragma once

#include "master/scheduler/book.hpp"
#include "master/scheduler/roster.hpp"

namespace traygrid::scheduler {

// Call before the attempt is settled.
void learn_pace(Book& book, Roster& roster, const Attempt& attempt, const Report& report);
// Call when the job's round has ended.
void learn_from_round(Book& book, Roster& roster, JobId job);

// Gives the time for computing an average pack of the round.
std::optional<Seconds> expected_time(const Job& job, const Worker& worker, const Resources& share);
Seconds fetching_time(const Roster& roster, const Job& job, std::int64_t index, const Worker& worker,
                      Time now);
// Says how long the worker should yet take to end one of the job's running packs, or gives 0 if nobody knows.
Seconds time_until_free(const Book& book, const Roster& roster, const Job& job, WorkerId worker);

// Whether the workers that are busy with the job would be through all its offered packs before this one
// finished that one.
bool would_hold_up(const Book& book, const Roster& roster, const Job& job, std::int64_t index,
                   const Worker& worker, const Resources& share);

// Whether `idle` would finish the attempt's pack well before the attempt does.
bool is_straggling(const Book& book, const Roster& roster, const Attempt& attempt, const Worker& idle,
                   const Resources& share);

}  // namespace traygrid::scheduler
