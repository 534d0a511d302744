// How the neighbour search lays out its atoms, on the host and on a GPU. This file is C.
#ifndef TRAYGRID_MOLECULES_BOXES_H
#define TRAYGRID_MOLECULES_BOXES_H

// An atom, or one of its periodic images.
struct __attribute__((aligned(16))) Neighbour {
  float x, y, z;
  int atom;
};

// Along each axis, a coordinate c lies in box floor((c - low) scale), which is from 0 to `last`. That box is
// stored at its number & `mask`, one of `size` places. So where atoms lie far apart, boxes share a place, and
// empty space costs nothing.
struct BoxAxis {
  float low;
  int last;
  int mask;
  int size;
};

// The places are in the order [z][y][x].
struct Boxes {
  struct BoxAxis x, y, z;
  float scale;
  float reach;
};

#endif
