// The binary form of glTF 2.0, for one mesh.
#pragma once

#include "kernels/apps/md/pictures/meshing/mesh.hpp"

namespace traygrid::md::pictures {

// Gives what comes before a mesh's vertices and corners, which follow as they lie in memory. Throws bad_input
// if the file would be too large for the format.
std::string glb_header(const Measures& mesh);

}  // namespace traygrid::md::pictures
