// What --shared does to a job: its inputs under those folders are read in place, and an app's outputs may go
// straight to one.
#pragma once

#include "cli/session.hpp"
#include "common/protocol/submission.hpp"

namespace traygrid::cli {

// Gives each the name by which workers know it. Throws bad_input unless it is a folder here.
void settle_shares(std::vector<Share>& shares);

// Gives those of its inputs that lie on its shares their size and time, which marks them as not to be sent.
void read_in_place(Submission& job);

// What workers would call the folder `out`, if it lies on one of the job's shares.
std::optional<std::string> shared_name(const Submission& job, const std::filesystem::path& out);

// Whether the job would lose no worker by writing to that folder.
bool all_can_write(Session& session, const Submission& job, const std::string& folder);

void write_in_place(Submission& job, const std::string& folder);

}  // namespace traygrid::cli
