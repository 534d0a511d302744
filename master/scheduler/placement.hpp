// Whether a worker can run a job's packs, and how much of it one pack gets.
#pragma once

#include <optional>
#include <string>

#include "master/scheduler/events.hpp"

namespace traygrid::scheduler {

// What the worker lacks for the job even when idle, as a phrase such as "2 GPUs"; nothing if it fits.
std::optional<std::string> unmet_need(const Terms& job, const Offer& worker);

// The share of `free` for one pack, if there is room. A command gets what it asks for. An app's pack gets a
// GPU and a few cores to feed it, or else all free cores, so that a machine's GPUs and cores work side by
// side.
std::optional<Resources> place(const Terms& job, const Offer& worker, const Resources& free);

}  // namespace traygrid::scheduler
