// The table is derived, and not written out. On each face of the cube, every run of inside corners is cut off
// by a line. That depends on the face alone, so both cubes at a face agree. The lines join into loops, which
// are filled.
#include "kernels/apps/md/pictures/meshing/cube_cases.hpp"

#include <algorithm>
#include <bit>
#include <cassert>
#include <map>

namespace traygrid::md::pictures {
namespace {

CubeEdge edge_between(int corner, int other) {
  return {std::min(corner, other), std::countr_zero<unsigned>(corner ^ other)};
}

// Gives for each line's first edge its second.
std::map<CubeEdge, CubeEdge> lines_of(int inside) {
  std::map<CubeEdge, CubeEdge> lines;
  for (int face = 0; face < 6; ++face) {
    const int axis = face / 2;
    const int u = 1 << (axis + 1) % 3;
    const int v = 1 << (axis + 2) % 3;
    const int w = 1 << axis;
    const std::array ring =
        face % 2 == 0 ? std::array{0, v, u + v, u} : std::array{w, w + u, w + u + v, w + v};
    const auto is_inside = [&](int i) { return (inside >> ring[i % 4] & 1) != 0; };
    const auto edge_after = [&](int i) { return edge_between(ring[i % 4], ring[(i + 1) % 4]); };
    for (int before = 0; before < 4; ++before) {
      if (is_inside(before)) continue;
      int last = before;
      while (is_inside(last + 1)) ++last;
      if (last > before) lines[edge_after(before)] = edge_after(last);
    }
  }
  return lines;
}

bool share_a_face(const CubeEdge& one, const CubeEdge& other) {
  return ((one.corner ^ other.corner) | 1 << one.axis | 1 << other.axis) != 7;
}

// A diagonal that lay in a face could be the next cube's too. So the fan's hub is a vertex that has none
// such.
void fill_loop(std::vector<CubeEdge> loop, std::vector<CubeEdge>& triangles) {
  const auto meets_hub = [&](const CubeEdge& edge) { return share_a_face(loop[0], edge); };
  for (std::size_t turns = 1; std::any_of(loop.begin() + 2, loop.end() - 1, meets_hub); ++turns) {
    assert(turns < loop.size());
    std::ranges::rotate(loop, loop.begin() + 1);
  }
  for (std::size_t i = 2; i < loop.size(); ++i)
    triangles.insert(triangles.end(), {loop[0], loop[i - 1], loop[i]});
}

std::array<std::vector<CubeEdge>, 256> derive_cases() {
  std::array<std::vector<CubeEdge>, 256> cases;
  for (int inside = 0; inside < 256; ++inside) {
    for (auto lines = lines_of(inside); !lines.empty();) {
      std::vector<CubeEdge> loop;
      for (auto line = lines.extract(lines.begin()); line; line = lines.extract(line.mapped()))
        loop.push_back(line.key());
      fill_loop(std::move(loop), cases[inside]);
    }
  }
  return cases;
}

}  // namespace

const std::array<std::vector<CubeEdge>, 256>& cube_cases() {
  static const auto cases = derive_cases();
  return cases;
}

}  // namespace traygrid::md::pictures
