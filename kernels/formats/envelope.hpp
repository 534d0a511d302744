// Volume files that are made without touching their voxels: header, then the voxels as little-endian floats
// in [section][row][column] order, then trailer.
#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <vector>

#include "kernels/formats/image_stack.hpp"
#include "kernels/formats/statistics.hpp"

namespace traygrid {

struct Envelope {
  std::vector<std::byte> header;
  std::vector<std::byte> trailer;  // May be empty.
};

// What a file says of its volume, beside the voxels.
struct VolumeFacts {
  double voxel_angstroms = 0;                // 0 if unknown.
  std::map<std::string, double> quantities;  // Each name ends in its unit.
  std::vector<std::string> notes;            // Lines of at most 80 ASCII characters.
};

// MRC2014, mode 2. It has room for nine labels of 80 characters.
Envelope mrc_envelope(Shape shape, double voxel_angstroms, const Statistics& statistics,
                      const std::vector<std::string>& labels = {});

// The same for a stack of images, as in a .mrcs file.
Envelope mrc_stack_envelope(Shape shape, double voxel_angstroms, const Statistics& statistics);

// One page for each section; BigTIFF where the file passes 4 GB. The facts are written as ImageJ does.
Envelope tiff_envelope(Shape shape, const VolumeFacts& facts = {});

// One contiguous dataset, "/volume", with the facts as its attributes.
Envelope hdf5_envelope(Shape shape, const VolumeFacts& facts = {});

}  // namespace traygrid
