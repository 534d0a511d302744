// What follows from the options of `traygrid pilot slurm`. All of these throw bad_input.
#pragma once

#include "cli/pilot/commands.hpp"
#include "cli/pilot/fleet.hpp"

namespace traygrid::cli::pilot {

// Short enough that no pilot comes, works and leaves unseen.
std::chrono::milliseconds time_between_polls(const PilotOptions& options);

Fleet::Settings fleet_settings(const PilotOptions& options, const Folder& folder);
std::vector<std::string> worker_arguments(const PilotOptions& options);

// What a pilot is expected to offer. Where the allocation leaves that open it is generous, so that one pilot
// goes to find out.
WorkerProfile expected_profile(const PilotOptions& options, const std::string& group,
                               const Allocation& allocation);

// The one of --join. Otherwise the last one used, if it still works, or one that an admin's login makes.
Access find_worker_invite(const PilotOptions& options, const Access& last, const std::stop_token& stop);

}  // namespace traygrid::cli::pilot
