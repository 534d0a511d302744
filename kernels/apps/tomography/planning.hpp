// The plan steps of one scan. They make one round of packs that each reconstruct a slab of slices. A round
// that regroups the scan comes first if it is large and compressed image by image, or to retrieve the phase;
// and before that may come a StripeSurvey. An iterative method may take several rounds (iterative/legs.hpp).
#pragma once

#include "kernels/apps/tomography/series.hpp"

namespace traygrid::fbp {

// `last` is what the round before has done, unless this is the first. The packs name no reads yet.
void plan_scan(ScanPlan& plan, const std::optional<Progress>& last);

}  // namespace traygrid::fbp
