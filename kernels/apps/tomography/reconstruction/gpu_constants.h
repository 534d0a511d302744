// What the GPU kernels of filtered back-projection and their host code must agree on. This file is C.
#ifndef TRAYGRID_FBP_GPU_CONSTANTS_H
#define TRAYGRID_FBP_GPU_CONSTANTS_H

enum {
  bin_slices = 16,             // A bin holds this many slices side by side,
  bin_pairs = bin_slices / 2,  // which the filter takes as float2
  bin_quads = bin_slices / 4,  // and the back-projection as float4.

  pass_levels = 5,  // Levels of butterflies in one pass of the transform.
  pass_values = 1 << pass_levels,

  large_tile_side = 32,  // In pixels. A thread takes 2 x 2.
  large_tile_threads = large_tile_side * large_tile_side / 4,
  small_tile_side = 16,
  small_tile_threads = small_tile_side * small_tile_side / 4,

  tensor_slices = 2 * bin_slices,  // A batch on tensor cores.
  tensor_octets = tensor_slices / 8,
  tensor_tile_side = 32,
  tensor_threads = 256,
  tensor_window_bins = 48,  // The tile's diagonal, and a cell's bins at its end.

  fraction_bits = 30  // Of fixed-point sines, cosines and detector positions.
};

#endif
