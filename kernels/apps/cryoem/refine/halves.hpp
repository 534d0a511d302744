// What a refinement's packs compute. The two halves of the particles are refined apart, each against its own
// map, so that whatever the maps have in common is signal.
#pragma once

#include "kernels/apps/cryoem/maps/sums.hpp"
#include "kernels/apps/cryoem/reference_checks.hpp"
#include "kernels/apps/cryoem/refine/evidence.hpp"
#include "kernels/apps/cryoem/shares.hpp"
#include "kernels/apps/cryoem/workshop.hpp"

namespace traygrid::cryoem {

// What both stages of an iteration know.
struct Setting {
  Box box;
  Schedule schedule;
  std::optional<Placement>
      placement;  // It turns the user's reference and mask onto the axes of the symmetry.

  Lattice lattice() const { return Lattice::padded(box.size, schedule.map_radius, true); }
};

using HalfSums = std::array<Sums::Layers, 2>;

// Gives new poses to a share of the particles, and sums their images.
struct Search {
  Share share;
  Setting setting;
  tg::Shared<Shells> weights;
  std::array<tg::Shared<Map>, 2> references;  // The first iteration has none, and takes the user's.

  struct Result {
    HalfSums sum;
    Posed posed;
    Repairs repairs;
  };
  std::vector<FileExtent> reads() const { return share.extents; }
  Result compute(tg::Pack& pack) const;
};

// Solves for the map of each half, compares the two, and makes the next references.
struct Compare {
  Setting setting;
  std::vector<FileExtent> mask;

  struct Result {
    Map half1;
    Map half2;
    Map map;
    Map reference1;
    Map reference2;
    Shells fsc;
    Evidence evidence;
  };
  std::vector<FileExtent> reads() const { return mask; }
  Result compute(tg::Pack& pack, HalfSums sums) const;
};

}  // namespace traygrid::cryoem
