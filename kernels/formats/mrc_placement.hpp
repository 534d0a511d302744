// Where the voxels of an MRC or CCP4 map lie among a model's atoms.
#pragma once

#include <array>

#include "kernels/kit/files.hpp"

namespace traygrid {

// Each array runs along X, Y and Z, in whichever order the file stores them. Lengths are in Å.
struct MrcPlacement {
  std::array<double, 3> voxel{};    // 0 if the file does not say.
  std::array<double, 3> origin{};   // ORIGIN, which cryo-EM's programs set.
  std::array<double, 3> start{};    // NXSTART and the like, in voxels, which crystallography's programs set.
  std::array<double, 3> degrees{};  // Between the axes; 0 if the file does not say.
};

// The file must be one that `looks_like_mrc`.
MrcPlacement read_mrc_placement(const Source& source);

}  // namespace traygrid
