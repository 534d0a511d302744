// What rays can hit: either balls or triangles, in a tree of boxes.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "kernels/apps/md/pictures/layout.h"

namespace traygrid::md::pictures {

struct Scenery {
  // Puts the shapes in the order of a new tree's leaves. Of two siblings, the one nearer to the eye comes
  // first.
  void build_tree();

  std::vector<Ball> balls;
  std::vector<Vertex> vertices;
  std::vector<std::uint32_t> corners;
  std::vector<Node> nodes;  // There is always a root.
};

}  // namespace traygrid::md::pictures
