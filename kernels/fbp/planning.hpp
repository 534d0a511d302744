// The plan steps of one scan. They make one round of packs that each reconstruct a slab of slices. A round
// that regroups the scan comes first if it is large and compressed image by image, or to retrieve the phase;
// and before that may come a StripeSurvey.
#pragma once

#include "kernels/app.hpp"

namespace traygrid::fbp {

// The parameters name one scan. The packs name no reads yet.
Plan plan_scan(const PlanContext& context);

}  // namespace traygrid::fbp
