#pragma once

#include "cli/session.hpp"
#include "common/protocol/submission.hpp"

namespace traygrid::cli {

// Sends those of a draft's blobs that the master lacks, and then the job.
JobStatus send_job(Session& session, Submission draft);

// The steps of that. The local files are those that have yet to be hashed.
void send_files(Session& session, Submission& draft);
std::vector<File*> local_files_of(Submission& job);
JobStatus post_job(Session& session, const Submission& job);

}  // namespace traygrid::cli
