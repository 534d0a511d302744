// Whether a pilot stays long enough for a pack.
//
// A pack's length is judged by its job's pace or its time-out, whichever is less. Without either, any pilot
// may try it; but what a pack has outlasted once it is not given again.
#pragma once

#include "master/scheduler/book.hpp"
#include "master/scheduler/roster.hpp"

namespace traygrid::scheduler {

// The time that a pack of the job needs there to end or to checkpoint, if the worker has less than that left.
// With `pack`, what is known of that one counts too.
std::optional<Seconds> lacking_time(const Book& book, const Worker& worker, const Job& job,
                                    const Pack* pack = nullptr);

}  // namespace traygrid::scheduler
