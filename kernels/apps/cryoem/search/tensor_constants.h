// What tensor_cores.cl and its host code must agree on. This file is C.
#ifndef TRAYGRID_CRYOEM_TENSOR_CONSTANTS_H
#define TRAYGRID_CRYOEM_TENSOR_CONSTANTS_H

enum {
  warp_threads = 32,
  warp_columns = 16,
  block_columns = 128,  // Of the arrays between the kernels.

  angle_threads = 128,  // Of the kernels that transform along the angle,
  ring_threads = 256,   // and of that which sums over the rings.

  tile_side = 16,     // One instruction takes a tile of a matrix, and eight columns.
  tile_pairs = 8,     // Rings or references in a tile: each has a cosine and a sine part.
  half_exponent = 14  // Numbers in half precision are scaled to stay below two to this power.
};

// The kernels come in three sizes, by the tiles that a quarter of the angles take. A tile of those resolves
// 8/3 tiles of rings.
#define RING_TILES(angle_tiles) ((8 * (angle_tiles) + 2) / 3)

#endif
