// How a job is cut into packs. The volume does not depend on it.
#pragma once

#include <cstdint>

#include "kernels/app.hpp"
#include "kernels/fbp/options.hpp"

namespace traygrid::fbp {

// So many slices of a slab are reconstructed in one go: whole batches, on any device.
inline constexpr int slices_in_group = 32;

// How many detector rows one pack reconstructs, as a slab of slices.
int choose_slab_rows(Shape scan, Range rows, const Pool& pool);

// Whether whole images must be filtered first, or slabs would decode much of the scan again and again. If the
// images are turned, one row of a sinogram is made from `rows_for_one` of the detector.
bool needs_regrouping(const ImageStack& projections, const Options& options, int slab_rows,
                      int rows_for_one = 1);

// How many views one pack regroups, if it reads `rows` of each.
int choose_batch_views(const ImageStack& projections, Range rows, const Pool& pool);

// How many rows one pack searches for stripes, in these views.
int choose_survey_rows(Shape views);

// Whether the whole scan may be held in memory.
bool is_small(Shape scan);

// What the pack of a slab, or of a batch of views, needs at most.
std::uint64_t slab_memory_bytes(Shape scan, int slab_rows, Method method = Method::direct);
std::uint64_t batch_memory_bytes(Shape scan, Range rows, int batch_views, const Options& options);

}  // namespace traygrid::fbp
