// What the cryo-EM kernels and their host code must agree on. This file is C.
#ifndef TRAYGRID_CRYOEM_GPU_CONSTANTS_H
#define TRAYGRID_CRYOEM_GPU_CONSTANTS_H

enum {
  group_threads = 128,  // Of every kernel.

  transform_lines = 64,  // A group's tile, of which a thread takes 4 x 4.
  transform_outputs = 32,

  product_rows = 32,  // A group's tile, of which a thread takes 8 x 8.
  product_columns = 256,

  overlap_sums = 6
};

#endif
