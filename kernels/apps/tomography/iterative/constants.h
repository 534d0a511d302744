// What the kernels of the iterative methods and their host code must agree on. This file is C.
#ifndef TRAYGRID_FBP_ITERATIVE_CONSTANTS_H
#define TRAYGRID_FBP_ITERATIVE_CONSTANTS_H

enum {
  // Positions are in fixed point. With so many bits, those within a vector of 16 pixels fit into an int.
  position_bits = 27,
  position_unit = 1 << position_bits,

  sharing_slices = 4,  // So many slices are projected together, and share positions and weights.
  tile_width = 32      // A group of GPU threads takes so many neighbours in each of a few rows or views.
};

#endif
