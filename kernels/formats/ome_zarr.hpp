// The layout of a volume as an OME-Zarr image: version 0.4, on Zarr 2, which the most viewers read.
//
// Each level is an array, and each of its chunks is a file of raw voxels in [section][row][column] order.
// Chunks at the far edges are filled up to their full size.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "kernels/formats/envelope.hpp"

namespace traygrid {

struct ZarrLevel {
  Shape shape;
  Shape chunk;  // A side is even, unless one chunk spans the level that way.
  Shape step;   // A voxel spans so many of the first level's.

  // How many chunks lie along each axis.
  Shape chunks() const;
};

// The first level is the volume. Each further one has half the voxels along each axis, rounded up.
std::vector<ZarrLevel> zarr_levels(Shape volume);

// Names are those within the image's folder. A chunk is given by its place among the level's chunks.
std::string zarr_chunk_name(int level, int section, int row, int column);

// The names and texts of all files other than the chunks. The statistics are those of the stored numbers.
std::map<std::string, std::string> zarr_metadata(Shape volume, const VolumeFacts& facts,
                                                 const Statistics& statistics);

}  // namespace traygrid
