// The table of --merge: each pack's small JSON or CSV, beside its parameters. The master reads the files.
#pragma once

#include "cli/session.hpp"

namespace traygrid::cli {

// Gives it to `take` as CSV, a piece at a time. Warns of the packs whose file is missing or unreadable, and
// throws bad_input if that is so for all that are done.
void write_merged_table(Session& session, const JobStatus& job, const std::string& file,
                        const std::function<void(std::string_view)>& take);

}  // namespace traygrid::cli
