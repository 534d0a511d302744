// The host and the GPU share these numbers. This file is C.
#ifndef TRAYGRID_SASA_POINTS_H
#define TRAYGRID_SASA_POINTS_H

enum {
  sphere_points = 1024,  // So many are tried on each atom's sphere.
  patch_points = 32,     // So many in a row lie close together.
  sphere_patches = sphere_points / patch_points
};

// A neighbour whose squared distance is less than this, in Å², is the atom itself or a copy of it. Of those,
// the largest has all the area, or the first among equals.
#define SAME_PLACE 1e-4f

#endif
