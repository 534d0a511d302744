// The maximisation step. Two halves of the images each give a map, and what they share is signal. Each shell
// is kept as far as it is signal, which is the most probable map under a Gaussian prior.
//
// Most of a box is solvent, whose noise would hide the particle's signal and mislead the next search. So the
// halves are compared, and references made, with the solvent flattened in the shells where it is noise.
#pragma once

#include "kernels/apps/cryoem/likelihood/parcels.hpp"

namespace traygrid::cryoem {

// It is 1 where the map, filtered by a Gaussian of `width` shells, has `dense_share` of its peak, and fades
// to 0 in the solvent.
Map envelope_of(Engine& engine, Spectrum map, double width, float dense_share);

class HalfMaps {
 public:
  HalfMaps(Engine& engine, const std::array<Map, 2>& halves, int box);

  const Spectrum& whole(int half) const { return whole_.at(half); }
  const Spectrum& flattened(int half) const { return flattened_.at(half); }
  const Shells& whole_fsc() const { return whole_fsc_; }
  // The mean of the halves. Its solvent is weighted by the FSC of the whole box, and so hides no weak
  // density.
  Spectrum map() const;

  // These two are flattened. A half's reference is its own, but for the shells up to `joined`.
  Spectrum reference() const;
  Spectrum reference(int half, int joined) const;

 private:
  std::array<Spectrum, 2> whole_;
  Shells whole_fsc_;
  std::array<Spectrum, 2> flattened_;
  Shells fsc_;  // Of the flattened halves.
};

// Clears a map outside the particle's radius, which is a share of the box, and outside the mask unless that
// is empty.
Map confined(Map map, int box, double particle_radius, const Map& mask);

// The frequencies below `radius` of a map that has been solved for, once it is confined.
Reference confined_reference(Engine& engine, const Spectrum& map, int radius, double particle_radius,
                             const Map& mask);

}  // namespace traygrid::cryoem
