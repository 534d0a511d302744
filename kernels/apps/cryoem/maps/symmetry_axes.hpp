// Finds where a map has the axes of its symmetry. Imposed about other axes, a symmetry ruins a map, and yet
// the halves agree on the ruin.
#pragma once

#include <optional>

#include "kernels/apps/cryoem/maps/map.hpp"

namespace traygrid::cryoem {

// The placed map has at x what the map has at turnᵀ x + centre, in voxels from the middle of the box.
struct Placement {
  Rotation turn;
  std::array<float, 3> centre{};
};

struct SymmetryAxes {
  bool is_symmetric = true;            // The map has the symmetry, about some axes.
  std::optional<Placement> placement;  // This puts them on RELION's, unless they lie there.
};

// Goes by the map's coarse shape. A map that is rough or round passes as it lies.
SymmetryAxes find_symmetry_axes(const Map& map, int box, const std::vector<Rotation>& symmetry);

Map place(const Map& map, int box, const Placement& placement);

}  // namespace traygrid::cryoem
