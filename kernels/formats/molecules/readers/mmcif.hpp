// mmCIF, of the Protein Data Bank. Each model is a frame. Their rows mean nothing without the names of the
// columns, and files are small, so a reader takes in all of one.
#pragma once

#include "kernels/formats/molecules/structure.hpp"
#include "kernels/formats/molecules/trajectory.hpp"

namespace traygrid::md {

Structure read_mmcif_structure(const Files& files, const std::string& name);
Trajectory index_mmcif(const Files& files, const std::string& name);
FrameReader open_mmcif(const Files& files, const std::string& name);

}  // namespace traygrid::md
