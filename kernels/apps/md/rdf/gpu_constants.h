// Shared by the kernel and the code that launches it. This file is C.
#ifndef TRAYGRID_RDF_GPU_CONSTANTS_H
#define TRAYGRID_RDF_GPU_CONSTANTS_H

enum {
  pair_threads = 128,  // In a group, and so the atoms of a cluster.
  pair_words = 6144,   // Of a group's histogram, in local memory.
  tile_words = 5,      // As in struct Tile.
};

#endif
