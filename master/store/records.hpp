// Writes down what the scheduler has decided.
#pragma once

#include <span>

#include "master/scheduler/effects.hpp"
#include "master/store/database.hpp"

namespace traygrid::store {

// `results` are those of the call that led to the records. `last_attempt` begins as the snapshot's, and is
// kept up to date.
void write_records(Database& database, const std::vector<scheduler::Record>& records,
                   std::span<const Result> results, AttemptId& last_attempt);

}  // namespace traygrid::store
