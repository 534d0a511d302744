// How a job is cut.
//
// The grid is cut into slabs of planes, and a trajectory into parts. If the grid is to enclose the atoms, a
// first round finds where they go in each part. Then each slab is summed for each part, and its parts are
// added. The pack that completes a slab writes it as a piece of the final file, with a summary.
#pragma once

#include "kernels/apps/md/fields/field.hpp"

namespace traygrid::md::fields {

struct Layout {
  Range planes(int slab) const {
    const int all = file.shape().images;
    return {all * slab / slabs, all * (slab + 1) / slabs};
  }
  std::uint64_t points(int slab) const { return planes(slab).size() * file.shape().image_pixels(); }

  GridFile file;
  Law law = Law::coulomb;
  int slabs = 1;
  int parts = 1;
  int frames = 1;
  bool is_multilevel = false;
  bool shares_lattices = false;  // A device then makes those of the whole grid, once for all its slabs.
};

}  // namespace traygrid::md::fields
