// The inner loops of meshing. Each works on one brick, and is given the `blobs` near that.
#pragma once

#include "kernels/apps/md/pictures/meshing/density.hpp"

namespace traygrid::md::pictures {

void sum_brick(const Density& density, std::span<const Blob> blobs, const Point& first_point,
               BrickValues& values);

// Bit x of a row is set if that point is inside the surface.
using InsideRows = std::array<std::uint16_t, brick_rows>;
void find_inside(const BrickValues& values, std::uint32_t level, InsideRows& rows);

// Gives each vertex, whose place is in spacings, the colour of the nearest atoms and a normal down the
// density's gradient. Where there is no gradient, it keeps its normal.
void shade_vertices(const Density& density, std::span<const Blob> blobs, std::span<Vertex> vertices);

}  // namespace traygrid::md::pictures
