// Runs a plug-in's job on this machine, each step with only the files that the grid would give it.
//
// Every pack is computed on every compute path, and compared with `serial` as replicas would be. The next
// round goes on from the files of `serial`, so that rounding does not add up.
#pragma once

#include <functional>

#include "common/plugin/trial.hpp"
#include "kernels/host/library.hpp"

namespace traygrid::runner {

using Announce = std::function<void(const std::string& step)>;

// Fills in the report, and leaves the job's outputs in `folder`/outputs. Throws what a plan or `serial` does.
void rehearse(const Library& library, const plugin::Rehearsal& job, const std::filesystem::path& folder,
              const Announce& announce, plugin::TrialReport& report);

}  // namespace traygrid::runner
