// Which way a potential is summed, and what the multilevel way costs. None of it depends on the pool.
#pragma once

#include "kernels/apps/md/fields/layout.hpp"

namespace traygrid::md::fields {

// --method
tg::Option method_option();
Method read_method(const Params& params);

// One core would take about so long for a frame, and the direct sum `direct_seconds`.
double multilevel_seconds(const Field& field, const Grid& grid);
bool takes_multilevel(const Field& field, const Grid& grid, double direct_seconds);

// Says whether the grid's lattices are small enough, and each of the pool's `slots` will have several slabs.
bool can_share_lattices(const Field& field, const Layout& layout, std::size_t slots);

// Says what a pack needs beyond the memory of the direct sum.
std::uint64_t multilevel_memory_bytes(const Field& field, const Layout& layout);

}  // namespace traygrid::md::fields
