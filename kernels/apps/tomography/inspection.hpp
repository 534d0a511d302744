// The plan steps decide from samples which corrections a scan needs, so that packs spend no time on others.
// Each that is chosen adds a sentence to the plan's warnings.
#pragma once

#include <vector>

#include "kernels/apps/tomography/job.hpp"
#include "kernels/apps/tomography/series.hpp"

namespace traygrid::fbp {

// From some rows of each flat and dark, and a few whole views.
Reading inspect_images(Scan scan, const Params& params, ScanPlan& plan);

// From the sinograms of a few rows, as SinogramReader gives them. Throws bad_input if they show no centre.
Coverage inspect_sinograms(const Job& job, std::vector<float> probes, ScanPlan& plan);

}  // namespace traygrid::fbp
