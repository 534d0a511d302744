// How long packs take on unequal machines.
//
// A pack's time is its job's work divided by its worker's speed. Each finished pack improves both estimates.
// They are kept in memory alone, and learnt again after a restart.
#pragma once

#include "master/scheduler/book.hpp"
#include "master/scheduler/roster.hpp"

namespace traygrid::scheduler {

// Call before the attempt is settled.
void learn_pace(Book& book, Worker& worker, const Attempt& attempt, Time runtime);

std::optional<Seconds> expected_time(const Job& job, const Worker& worker, const Resources& share);

// Whether the workers that are busy with the job would be through all its offered packs before this one
// finished one.
bool would_hold_up(const Book& book, const Roster& roster, const Job& job, const Worker& worker,
                   const Resources& share);

// Whether `idle` would finish the attempt's pack well before the attempt does.
bool is_straggling(const Book& book, const Roster& roster, const Attempt& attempt, const Worker& idle,
                   const Resources& share);

}  // namespace traygrid::scheduler
