// Keeps the master's own worker running. That worker registers the apps and runs their check and plan steps,
// so that the master links no science code and parses no user's file.
#pragma once

#include <thread>

#include "master/master.hpp"

namespace traygrid {

// It reads the master's blob folder in place, unless it `fetches_blobs` because they lie in a bucket.
std::jthread keep_planner_running(const MasterSettings& settings, const std::string& invite,
                                  bool fetches_blobs);

}  // namespace traygrid
