// Volume files that are made without touching their voxels: header, then the voxels as little-endian floats
// in [section][row][column] order, then trailer.
#pragma once

#include <cstddef>
#include <vector>

#include "kernels/formats/image_stack.hpp"
#include "kernels/formats/statistics.hpp"

namespace traygrid {

struct Envelope {
  std::vector<std::byte> header;
  std::vector<std::byte> trailer;  // May be empty.
};

// MRC2014, mode 2.
Envelope mrc_envelope(Shape shape, double voxel_angstroms, const Statistics& statistics);

// The same for a stack of images, as in a .mrcs file.
Envelope mrc_stack_envelope(Shape shape, double voxel_angstroms, const Statistics& statistics);

// One page for each section; BigTIFF where the file passes 4 GB.
Envelope tiff_envelope(Shape shape);

// One contiguous dataset, "/volume".
Envelope hdf5_envelope(Shape shape);

}  // namespace traygrid
