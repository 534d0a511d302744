#pragma once

#include "cli/session.hpp"
#include "common/protocol/submission.hpp"

namespace traygrid::cli {

// Sends those of a draft's blobs that the master lacks, and then the job.
JobStatus send_job(Session& session, Submission draft);

// The steps of that which a private grid needs too. The files are those that have yet to be hashed.
std::vector<File*> local_files_of(Submission& job);
JobStatus post_job(Session& session, const Submission& job);

}  // namespace traygrid::cli
