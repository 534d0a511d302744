// What a device is told of the density that it lays over a map. This file is C. Lengths are in Å, and count
// from the middle of the map's first voxel. Arrays run along x, y and z.
#ifndef TRAYGRID_DENSITY_OVERLAY_H
#define TRAYGRID_DENSITY_OVERLAY_H

enum {
  cube_side = 8,  // A group takes a cube of voxels, with a thread for each x and y.
  cube_threads = cube_side * cube_side,
  // With d for the density and m for the map, these are the sums of 1, d, m, d², m² and d m.
  moment_count = 6,
};

struct Overlay {
  int size[3];
  float voxel[3];
  float decay;      // An atom's density is its weight times exp(-decay r²).
  float reach;      // It may be left out beyond this.
  float threshold;  // Only voxels count whose density is at least this.
};

#endif
