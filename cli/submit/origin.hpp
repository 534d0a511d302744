// The paths that a job's files were read from. The master keeps them for a rerun, but must not be able to
// draw other files from this machine by naming them. So this account remembers the hash of each origin that
// it has sent, as Python's _submit/origin.py does.
#pragma once

#include "common/protocol/submission.hpp"

namespace traygrid::cli {

// Adds a path that was typed in the current folder.
void add_to_origin(Submission& job, std::string option, std::string path);

void remember_origin(const Submission& job);
bool is_origin_remembered(const Submission& job);

}  // namespace traygrid::cli
