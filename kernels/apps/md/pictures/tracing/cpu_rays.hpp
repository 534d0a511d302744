#pragma once

#include "kernels/apps/md/pictures/tracing/scenery.hpp"

namespace traygrid::md::pictures {

// Traces the TILE_PIXELS rows from `first_row` on, or as many as there are. `pixels` is the whole picture.
void trace_rows(const Scenery& scenery, const View& view, std::span<const Point> pattern, int first_row,
                std::span<std::uint32_t> pixels);

}  // namespace traygrid::md::pictures
