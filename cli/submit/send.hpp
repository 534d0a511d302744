#pragma once

#include "cli/session.hpp"
#include "common/protocol/submission.hpp"

namespace traygrid::cli {

enum class Inputs { uploaded, in_place };

// Sends those of a draft's blobs that the master lacks, and then the job.
JobStatus send_job(Session& session, Submission draft, Inputs inputs);

}  // namespace traygrid::cli
