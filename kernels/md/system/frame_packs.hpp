// How frames are spread over packs, so that a worker fetches only the bytes of its own.
#pragma once

#include "kernels/app.hpp"
#include "kernels/md/system/run.hpp"

namespace traygrid::md {

// Into how many packs to cut work that takes one core about `core_seconds`: enough to keep the pool busy and
// each pack short, but none so small that sending it costs more than computing it. From 1 to 10,000.
int packs_wanted(double core_seconds, const Pool& pool);

// One pack for each of `count` parts of the trajectory, or for each frame if those are fewer. Their `reads`
// are their frames; their `files` hold the part's index, which is written to `outputs`; their instructions
// have "part", from 0. Apps add to all three, and may copy a pack to split it further.
std::vector<Plan::Pack> frame_packs(const Run& run, int count, Outputs& outputs);

// Of such a pack: its "part", and its frames.
int part_of(const PackContext& context);
Run frames_of(const PackContext& context);

}  // namespace traygrid::md
