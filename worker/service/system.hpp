// What traygrid-service needs of Windows.
#pragma once

#include <vector>

#include "worker/service/keeper.hpp"

namespace traygrid::service {

// The service that starts at boot, under the LocalService account. All but `serve` need an administrator.
void serve(const Places& places);
void start_service(const Places& places);  // Sets it up, if need be.
void stop_service();
void delete_service();

// Has the agent beside this program join with these options, and returns its exit status. The agent would try
// for ever, so this throws `unavailable` after a while.
int join(const std::vector<std::string>& options);

// It outlives this process.
void start_tray();

// Ends every other process whose program lies in one of `folders`, as far as this account may.
void end_programs_in(const std::vector<std::filesystem::path>& folders);

}  // namespace traygrid::service
