#pragma once

#include "cli/session.hpp"
#include "common/protocol/submission.hpp"

namespace traygrid::cli {

// Sends those of a draft's blobs that the master lacks, and then the job.
JobStatus send_job(Session& session, Submission draft);

// The two steps of that for a private grid, which reads the inputs where they are.
void hash_in_place(Submission& draft, const std::stop_token& stop);
JobStatus post_job(Session& session, const Submission& job);

}  // namespace traygrid::cli
