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
  // The file "placement" holds one if the user's reference and mask are to be turned, and is otherwise empty.
  Halves(Workshop& shop, const PackContext& context, const Dataset& share);

  Lattice lattice() const { return Lattice::padded(box_.size, schedule_.map_radius, true); }

  // Gives new poses to the particles of one half, and sums their images.
  Sums search(const Dataset& share, std::span<Particle> particles, int half);

  // The map of the shells that no search has used. They cannot be taken from the whole map, whose edge smears
  // the searched shells into them.
  Map free_map(Sums sums);

  // Writes each half's "half" and next "reference", and "map", "fsc" and "evidence".
  void compare(const std::array<Map, 2>& halves, std::array<Map, 2> free_maps);

 private:
  Map read_placed(const std::string& name) const;
  Map reference_of(int half);
  Map masked(Map map);

  Workshop& shop_;
  const PackContext& context_;
  Box box_;
  Preparation preparation_;
  RefineOptions options_;
  Schedule schedule_;
};

}  // namespace traygrid::cryoem
