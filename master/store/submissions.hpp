// Gives a job back as it was submitted, so that it can be shown and submitted again.
#pragma once

#include "common/protocol/submission.hpp"
#include "master/store/database.hpp"

namespace traygrid::store {

// Keeps what the job's other rows lack, or lose once it has taken the results of others.
void add_origin(Database& database, JobId id, const Submission& job);

// It is free of all that the master has added. Without `with_packs`, it has neither the rows of its table nor
// the files of single packs.
Submission load_submission(Database& database, JobId id, bool with_packs);

// Gives each job that takes results of another, with that other, in the order of the jobs.
std::vector<std::pair<JobId, JobId>> list_takings(Database& database);

}  // namespace traygrid::store
