// Follows a job to its end.
#pragma once

#include "cli/session.hpp"

namespace traygrid::cli {

// What to do when no connected worker could ever run the job: on a shared grid, one may yet join.
enum class IfUnrunnable { warn, give_up };

// Warns at once if no connected worker can run the job.
void check_runnable(Session& session, JobId job, IfUnrunnable action);

// Shows progress until the job has ended. `watchdog` is called all along, and may throw.
JobStatus follow(
    Session& session, JobId job, IfUnrunnable action, const std::function<void()>& watchdog = [] {});

// Says how the job ended, with the causes of failures and the stderr of one, and returns the exit status for
// it.
int report_ending(Session& session, const JobStatus& job);

}  // namespace traygrid::cli
