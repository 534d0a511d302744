// The links between jobs. They are kept only to be shown, and for as long as the later job.
#pragma once

#include "common/protocol/job_graph.hpp"
#include "common/protocol/submission.hpp"
#include "master/store/database.hpp"

namespace traygrid::store {

// Two jobs have one link at most, and the first stays.
void add_link(Database& database, const JobLink& link);
// Adds those to the jobs that it takes results of, or comes after.
void add_links(Database& database, JobId id, const Submission& job);

// The job with its sources, and theirs in turn, and with all that follows from it. No path leads through a
// job that is deleted or, if `owner` is given, is someone else's.
JobGraph graph_around(Database& database, JobId id, const std::optional<std::string>& owner);

}  // namespace traygrid::store
