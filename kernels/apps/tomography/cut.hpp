// What the packs cost. The volume does not depend on how the job is cut.
#pragma once

#include <cstdint>

#include "kernels/apps/tomography/options.hpp"
#include "kernels/kit/pool.hpp"

namespace traygrid::fbp {

// So many slices of a slab are reconstructed in one go: whole batches, on any device.
inline constexpr int slices_in_group = 32;

// How many slices of this scan, and their sinograms, a pack has room for.
int slices_that_fit(Shape scan);

// A pack reconstructs some of these rows, as a slab of slices.
tg::Cost cost_of_slices(Shape scan, Range rows);

// Whether whole images must be filtered first, or slabs would decode much of the scan again and again. If the
// images are turned, one row of a sinogram is made from `rows_for_one` of the detector.
bool needs_regrouping(const ImageStack& projections, const Options& options, int slab_rows,
                      int rows_for_one = 1);

// A pack regroups some of the views, and reads `rows` of each.
tg::Cost cost_of_views(const ImageStack& projections, Range rows);

// How many rows one pack searches for stripes, in these views.
int choose_survey_rows(Shape views);

// Whether the whole scan may be held in memory.
bool is_small(Shape scan);

// What the pack of a slab, or of a batch of views, needs at most.
std::uint64_t slab_memory_bytes(Shape scan, int slab_rows, Method method = Method::direct);
std::uint64_t batch_memory_bytes(Shape scan, Range rows, int batch_views, const Options& options);

}  // namespace traygrid::fbp
