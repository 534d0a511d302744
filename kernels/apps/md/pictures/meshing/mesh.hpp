// Turns a density into triangles, by marching cubes.
#pragma once

#include "kernels/apps/md/pictures/meshing/density.hpp"
#include "kernels/kit/pack.hpp"
#include "kernels/kit/pool.hpp"

namespace traygrid::md::pictures {

struct Measures {
  void operator+=(const Measures& more) {
    vertices += more.vertices;
    triangles += more.triangles;
    area += more.area;
    volume += more.volume;
    bounds.join(more.bounds);
  }

  std::uint64_t vertices = 0;
  std::uint64_t triangles = 0;
  double area = 0;
  double volume = 0;  // Only the sum over a closed mesh has a meaning.
  Bounds bounds;
};

struct Mesh {
  std::vector<Vertex> vertices;
  std::vector<std::uint32_t> corners;  // Each triangle has three, anticlockwise as seen from outside.
  Measures measures;
};

// Gives the part of the surface that lies in a span of the density's bricks. The vertices of one span follow
// those of the span before it, so a corner that is past this part's last vertex is one of the later parts'.
Mesh mesh_of(tg::Pack& pack, const Density& density, tg::Span bricks);

}  // namespace traygrid::md::pictures
