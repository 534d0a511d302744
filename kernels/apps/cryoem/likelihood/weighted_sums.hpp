// A pack's part in an iteration: it weighs its images, and sums each along all its probable poses.
#pragma once

#include "kernels/apps/cryoem/likelihood/expectation.hpp"
#include "kernels/apps/cryoem/likelihood/parcels.hpp"
#include "kernels/apps/cryoem/shares.hpp"

namespace traygrid::cryoem {

struct Weighing {
  const Dataset& dataset;
  const Scope& scope;
  const Beliefs& beliefs;
  const SearchOptions& options;
  std::span<const Reference> references;  // One for each class, unless the scope is `none`.
  Lattice lattice;                        // Of the sums, with as many classes as are wanted.
  int radius = 0;                         // The frequencies below this are summed.
  // Says which of those sums a guess of this particle goes to, or `junk_class` for none.
  std::function<int(const Particle&, const Guess&)> destination;
};

// The particles take their new poses. Returns the sums of each class.
std::vector<Sums::Layers> weigh_and_sum(Workshop& shop, const Weighing& weighing,
                                        std::span<Particle> particles, Tally& tally);

// Gives the cost of a round in which each pack returns `result_bytes`.
tg::Cost cost_of_weighing(const Dataset& dataset, const Scope& scope, const SearchOptions& options,
                          bool solid, int summed_radius, std::uint64_t result_bytes);

}  // namespace traygrid::cryoem
