// Sends the notices that are due, on a thread of its own, for which nothing else waits.
//
// A notice counts as delivered only once its receiver has taken it, so a crash can repeat one but loses none.
// After a failure it waits for as long as it has been failing, up to 15 minutes, until `retry_for` is over.
#pragma once

#include <thread>

#include "master/coordinator.hpp"
#include "master/notify/settings.hpp"
#include "master/store/readers.hpp"

namespace traygrid::notify {

// The notices link to the page at `grid_url`.
std::jthread keep_notifying(const Settings& settings, const std::string& grid_url, Coordinator& coordinator,
                            store::Readers& readers);

}  // namespace traygrid::notify
