// The cases of marching cubes. Corner x + 2y + 4z of a cube is inside the surface if that bit of its case is
// set.
#pragma once

#include <array>
#include <vector>

namespace traygrid::md::pictures {

struct CubeEdge {
  int corner;  // It leads from here, up the axis.
  int axis;

  auto operator<=>(const CubeEdge&) const = default;
};

// Each case has three edges for each of its triangles, anticlockwise as seen from outside. Those of
// neighbouring cubes always join into a closed surface, in which two triangles meet at each side.
const std::array<std::vector<CubeEdge>, 256>& cube_cases();

}  // namespace traygrid::md::pictures
