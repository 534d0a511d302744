// What follows for jobs when a machine turns out to compute wrongly.
//
//   A job that has ended             gets a warning
//   A command that goes on           runs the machine's packs again
//   An app's job that goes on        runs them again too, or begins again if a plan has already used one
//   A function's job that goes on    gets a warning, for its caller has the results already
//   A job that took another's result gets a warning if that job was touched
//
// A job with replicas is left alone, for a majority has agreed on each of its results.
#pragma once

#include "master/scheduler/check_records.hpp"
#include "master/store/repairs.hpp"

namespace traygrid::store {

// The scheduler must be rebuilt afterwards.
Repairs take_back_results(Database& database, const scheduler::WrongMachine& machine);

// Doubts are shown among a job's warnings. One replaces that of the same key, which goes if there is no text.
void set_doubt(Database& database, JobId job, const std::string& key, const std::optional<std::string>& text);

// Gives an app's outputs, with a job.json that has the job's doubts among its warnings, unless it lies on a
// share.
std::vector<File> load_outputs(Database& database, JobId job);

}  // namespace traygrid::store
