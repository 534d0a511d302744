// How the iterative methods run on the grid. Slices do not depend on each other, so a pack could take its
// slab through all iterations. But only plan steps report figures, and a worker that leaves loses its pack.
// So where that costs little, the iterations are cut into legs, with a round for each, and the slabs' state
// passes from one to the next. Where it would cost too much, a first round shows how the middle slice
// converges.
#pragma once

#include "kernels/apps/tomography/iterative/rays.hpp"
#include "kernels/apps/tomography/job.hpp"
#include "kernels/apps/tomography/series.hpp"

namespace traygrid::fbp {

Rays rays_of(const Job& job, const Coverage& coverage);

// Decides on the legs, and on how thick the slabs are.
void schedule_legs(const Job& job, Progress& progress, const ScanPlan& plan);

// The plan says how much memory a slab takes to read and write.
void plan_first_leg(const Job& job, Progress progress, ScanPlan& plan);
void plan_next_leg(const Job& job, Progress last, ScanPlan& plan);

// Publishes the figures and the curve, as they are after the round that has just ended.
void report_residuals(const Job& job, const Progress& last, ScanPlan& plan);

}  // namespace traygrid::fbp
