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

// Sends the bytes without asking whether the master has them, and returns the blobs that hold them there.
std::vector<Part> upload_bytes(Session& session, std::string_view bytes);

}  // namespace traygrid::cli
