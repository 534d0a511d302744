// The worker's choice of device for a pack. The master decides only how many cores and GPUs it gets.
#pragma once

#include <set>

#include "worker/runner/core/messages.hpp"

namespace traygrid::agent {

// The most preferred path that the job allows, on cards that are not taken. Nothing if there are too few of
// those.
std::optional<runner::Seat> choose_seat(const Hardware& hardware, const std::set<std::string>& taken_gpus,
                                        const JobSpec& job, const Lease& lease);

// Puts these cards first, so that an app's pack gets one of them if it is free.
void prefer_gpus(Hardware& hardware, const std::vector<std::string>& gpus);

}  // namespace traygrid::agent
