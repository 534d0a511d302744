// A new job takes over the finished packs of an earlier one. It gets rows and blobs of its own for them, and
// so outlasts that job.
#pragma once

#include "common/protocol/submission.hpp"
#include "master/store/database.hpp"

namespace traygrid::store {

// The packs that are done in the job that `heir` inherits from, and that have the same index and row in both.
// They come in rising order. Throws unless that job has ended, and leaves some pack to run.
std::vector<std::int64_t> packs_to_inherit(Database& database, const Submission& heir);

// Leaves the new job's rows as a retry would, so that the scheduler can load it from there.
void inherit_packs(Database& database, JobId id, const Submission& heir,
                   const std::vector<std::int64_t>& packs);

}  // namespace traygrid::store
