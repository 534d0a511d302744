// What a device is told of the probe's trials on one slab. This file is C. Lengths are in Å, and count from
// the middle of the whole grid. Energies are in kT.
#ifndef TRAYGRID_LIGANDS_TRIALS_H
#define TRAYGRID_LIGANDS_TRIALS_H

enum { insertion_threads = 64 };

struct Trials {
  // Along x, y and z, a point lies `first` + (its index / `stride`) % `size` steps from the middle.
  int first[3];
  int size[3];
  int stride[3];
  int points;
  float spacing;

  int poses;
  int sites;
  float margin;  // No atom of the probe is farther from its point along an axis.
  float cutoff;
  // A pose is dropped if the atoms within this reach already give it this energy.
  float clash_reach;
  float clash_energy;
};

#endif
