// What a refinement's packs compute. The two halves of the particles are refined apart, each against its own
// map, so that whatever the maps have in common is signal.
#pragma once

#include "kernels/apps/cryoem/likelihood/parcels.hpp"
#include "kernels/apps/cryoem/refine/evidence.hpp"
#include "kernels/apps/cryoem/shares.hpp"
#include "kernels/apps/cryoem/workshop.hpp"

namespace traygrid::cryoem {

// What both stages of an iteration know.
struct Setting {
  Box box;
  Schedule schedule;
  RefineOptions options;
  bool is_dense = false;  // Many images pass near each point of a half's spectrum.

  // Tight sums are an eighth of the size, and quicker to make. They blur each shell into the next, and so
  // cannot tell a faint signal from noise: if the first iteration leaves a doubt, the next ones are padded.
  bool has_tight_sums() const {
    return is_dense && (schedule.is_earned != 0 || (schedule.iteration == 1 && schedule.is_last == 0));
  }
  // Without any padding, noise from beyond the box folds into its rim. That must not reach the last maps.
  Lattice lattice() const {
    if (!has_tight_sums()) return Lattice::padded(box.size, schedule.map_radius, true);
    return Lattice::tight(box.size, schedule.map_radius, schedule.is_last != 0 ? box.size / 8 : 0);
  }
};

// Gives new poses to a share of the particles, and sums their images.
struct Search {
  Share share;
  Setting setting;
  Scope scope;
  tg::Shared<Beliefs> beliefs;
  // There is none for a half that the share lacks, or if the images keep their poses.
  std::array<tg::Shared<Reference>, 2> references;

  struct Result {
    HalfSums sum;
    Posed posed;
    Tally tally;
    Repairs repairs;
  };
  std::vector<FileExtent> reads() const { return share.extents; }
  Result compute(tg::Pack& pack) const;
};

// Solves for the map of each half, compares the two, and makes the next references.
struct Compare {
  Setting setting;
  tg::Shared<Map> mask;

  struct Result {
    Map half1;
    Map half2;
    Map map;
    Reference reference1;
    Reference reference2;
    Shells fsc;
    Evidence evidence;
  };
  static std::vector<FileExtent> reads() { return {}; }
  Result compute(tg::Pack& pack, HalfSums sums) const;
};

}  // namespace traygrid::cryoem
