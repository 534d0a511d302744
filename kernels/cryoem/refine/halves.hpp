// What a refinement's packs compute. The two halves of the particles are refined apart, each against its own
// map, so that whatever the maps have in common is signal.
#pragma once

#include "kernels/app.hpp"
#include "kernels/cryoem/maps/sums.hpp"
#include "kernels/cryoem/refine/schedule.hpp"
#include "kernels/cryoem/workshop.hpp"

namespace traygrid::cryoem {

// The file of one half, such as "half1".
std::string of_half(std::string_view name, int half);

class Halves {
 public:
  // The pack has the files "schedule" and "weights", and after the first iteration each half's "reference".
  Halves(Workshop& shop, const PackContext& context, const Box& box);

  Lattice lattice() const { return Lattice::padded(box_.size, schedule_.map_radius, true); }

  // Gives new poses to the particles of one half, and sums their images.
  Sums search(const Dataset& share, std::span<Particle> particles, int half);

  // Writes each half's "half" and next "reference", and "map" and "fsc".
  void compare(const std::array<Map, 2>& halves);

 private:
  Map reference_of(int half);
  Map masked(Map map);

  Workshop& shop_;
  const PackContext& context_;
  Box box_;
  RefineOptions options_;
  Schedule schedule_;
};

}  // namespace traygrid::cryoem
