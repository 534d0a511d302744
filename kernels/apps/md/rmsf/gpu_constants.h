// Shared by the kernels, the code that launches them, and the CPU's loops. This file is C.
#ifndef TRAYGRID_RMSF_GPU_CONSTANTS_H
#define TRAYGRID_RMSF_GPU_CONSTANTS_H

enum {
  rmsf_threads = 64,    // In a group.
  moment_atoms = 1024,  // In a chunk.
  moment_floats = 13,   // The floats of struct Moments.
  placement_floats = 12,
  row_step = 16,  // A row's length is a multiple of this.
};

#endif
